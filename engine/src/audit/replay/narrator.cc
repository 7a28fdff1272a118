#include "engine/src/audit/replay/narrator.h"

#include <paddock/text.h>

#include "engine/src/model/call_state.h"
#include "engine/src/tools/built_in.h"
#include "events/src/base/fields.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

using Tone = TimelineEntry::Tone;

TimelineEntry Saying(Tone tone, std::string_view what, const auto&... parts) {
  return {.tone = tone, .what = std::string(what), .text = Cat(parts...)};
}

// `value` between two texts, or nothing if it is empty.
std::string Phrase(std::string_view before, const std::string& value, std::string_view after = "") {
  return value.empty() ? "" : Cat(before, value, after);
}

std::string AndWhy(const Actor& actor, const std::string& reason) {
  return ByWhom(actor) + Phrase(": ", reason);
}

std::string CommandOf(const std::string& tool, const std::string& arguments) {
  Fields fields;
  return fields.Read(arguments) ? fields.Text(TraitsOfTool(tool).command) : "";
}

TimelineEntry EndInWords(const CallResult& result, std::string_view whose) {
  const bool denied = MetDenial(result);
  TimelineEntry entry =
      Saying(denied || result.status == CallStatus::kRefused ? Tone::kDenied : Tone::kRoutine,
             denied ? "denied" : "result", whose, result.status);
  if (result.code) entry.text += Cat(", ", *result.code);
  if (result.exit_code.value_or(0) != 0) entry.text += Cat(", exit ", *result.exit_code);
  if (result.signal) entry.text += Cat(", signal ", *result.signal);
  if (result.duration_ms > 0) entry.text += Cat(", ", result.duration_ms, " ms");
  if (result.changed_paths_cut) entry.text += ", list of changed paths cut";
  if (!result.sandbox) return entry;
  for (const Denial& denial : result.sandbox->denials) {
    entry.details.push_back(Cat(denial.op, ' ', denial.path, denial.host));
  }
  if (result.sandbox->denials_cut) entry.details.emplace_back("(the list is cut)");
  return entry;
}

// The events of a call.

TimelineEntry InWords(const record::ToolCall& call) {
  const bool cut = CommandOf(call.tool, call.arguments).size() > call.summary.size();
  return Saying(Tone::kCall, "call", call.tool, Phrase(": ", call.summary), cut ? "\u2026" : "");
}

TimelineEntry InWords(const record::ApprovalAsked& asked) {
  TimelineEntry entry = Saying(Tone::kPolicy, "ask", asked.ask.summary);
  if (!asked.ask.justification.empty())
    entry.details = {"justification: " + asked.ask.justification};
  if (&TraitsOfTool(asked.ask.tool) == &kUndeclaredTool && !asked.ask.arguments.empty())
    entry.details.push_back("arguments: " + asked.ask.arguments);
  return entry;
}

TimelineEntry InWords(const record::ApprovalDecided& decided) {
  return Saying(Allows(decided.outcome) ? Tone::kAllowed : Tone::kDenied, "answer", decided.outcome,
                AndWhy(decided.actor, decided.reason.value_or("")));
}

TimelineEntry InWords(const record::ApprovalVoided& voided) {
  return Saying(Tone::kDenied, "void", "its approval", AndWhy(voided.actor, voided.reason));
}

TimelineEntry InWords(const record::ToolStart& start) {
  std::vector<std::string> sources;
  sources.reserve(start.authority.size());
  for (const AuthoritySource& source : start.authority) {
    sources.push_back(Cat(source.kind, " #", source.seq, " by ", source.by));
  }
  const std::string gate = start.gate ? Cat(", gated as ", start.gate->command_class) : "";
  return Saying(Tone::kRoutine, "start", start.policy.mode, ", network ", start.policy.network,
                gate, "; from ", Join(sources));
}

TimelineEntry InWords(const record::ToolPrepared& prepared) {
  return Saying(Tone::kRoutine, "ready", "prepared", ByWhom(prepared.actor));
}

TimelineEntry InWords(const record::ToolCancel& cancel) {
  return Saying(Tone::kDenied, "cancel", "requested", AndWhy(cancel.actor, cancel.reason));
}

TimelineEntry InWords(const record::ToolResult& end) { return EndInWords(end.report.result, ""); }

TimelineEntry InWords(const record::TurnStalled& /*stall*/) {
  return Saying(Tone::kDenied, "stalled", "the same refusal repeats");
}

TimelineEntry InWords(const record::JobStart& start) {
  return Saying(Tone::kRoutine, "job", start.job_id);
}

TimelineEntry InWords(const record::JobEnd& end) {
  return EndInWords(end.report.result, "its job: ");
}

TimelineEntry InWords(const record::HookStart& start) {
  return Saying(Tone::kRoutine, "hook", start.when, ": ", start.command);
}

TimelineEntry InWords(const record::HookResult& end) {
  return Saying(Tone::kRoutine, "hook", end.when, ": ", end.status);
}

// The events of a session.

TimelineEntry InWords(const record::SessionCreated& created) {
  const Header& header = created.header;
  return Saying(Tone::kPolicy, "created", header.id, Phrase(" in ", header.site.workspace),
                Phrase(", child of ", header.parent.value_or("")),
                Phrase(", a log of ", created.format), ByWhom(created.actor));
}

TimelineEntry InWords(const record::SessionForked& forked) {
  return Saying(Tone::kPolicy, "forked", forked.header.id, " from ", forked.forked_from,
                ByWhom(forked.actor));
}

TimelineEntry InWords(const record::SessionMoved& moved) {
  return Saying(Tone::kPolicy, "moved", "to ", moved.workspace, " on ", moved.machine,
                ByWhom(moved.actor));
}

TimelineEntry InWords(const record::PresetChosen& chosen) {
  return Saying(Tone::kPolicy, "switch", "preset ", chosen.preset, ByWhom(chosen.actor));
}

TimelineEntry InWords(const record::KnobTurned& turn) {
  std::string setting;
  ForEachKnob([&](const auto& knob) {
    if (const auto& value = turn.change.*knob.change) setting = Cat(knob.name, ' ', *value);
  });
  return Saying(Tone::kPolicy, "switch", setting, ByWhom(turn.actor));
}

TimelineEntry InWords(const record::GrantAdded& added) {
  return Saying(Tone::kPolicy, "grant", added.grant.id, Phrase(" to write ", added.grant.path),
                Phrase(" to reach ", added.grant.host), ByWhom(added.actor));
}

TimelineEntry InWords(const record::GrantRevoked& revoked) {
  return Saying(Tone::kPolicy, "revoke", revoked.id, ByWhom(revoked.actor));
}

TimelineEntry InWords(const record::SessionLocked& lock) {
  return Saying(Tone::kPolicy, "lock", "the session is locked", AndWhy(lock.actor, lock.reason));
}

TimelineEntry InWords(const record::SessionUnlocked& lock) {
  return Saying(Tone::kPolicy, "unlock", "the lock is lifted", AndWhy(lock.actor, lock.reason));
}

TimelineEntry InWords(const record::SandboxUnconfirmed& doubt) {
  return Saying(Tone::kPolicy, "network", "withheld: a process may have lived on",
                ByWhom(doubt.actor));
}

TimelineEntry InWords(const record::SessionTorn& /*torn*/) {
  return Saying(Tone::kPolicy, "torn", "the imported file ended in a torn tail");
}

TimelineEntry InWords(const record::SessionSkipped& gap) {
  return Saying(Tone::kPolicy, "gap", "the imported file lacks ", gap.events, " events");
}

TimelineEntry InWords(const record::HostFileUse& use) {
  return Saying(Tone::kRoutine, "file", use.op, ' ', use.path, " in the ", use.area,
                use.bytes > 0 ? Cat(", ", use.bytes, " bytes") : "",
                use.offset > 0 ? Cat(" at ", use.offset) : "", ByWhom(use.actor));
}

TimelineEntry InWords(const record::SessionRestore& restore) {
  return Saying(
      Tone::kPolicy, "restore", "the workspace to #", restore.to, ", paths: ", restore.paths,
      restore.skipped_conflicts > 0 ? Cat(", conflicts skipped: ", restore.skipped_conflicts) : "",
      ByWhom(restore.actor));
}

TimelineEntry InWords(const record::SessionRestored& restored) {
  return Saying(
      Tone::kRoutine, "restored", '#', restored.start_seq, " is done",
      restored.resumed ? ", after an interruption" : "",
      restored.not_restored > 0 ? Cat(", paths not put back: ", restored.not_restored) : "",
      restored.head_moved ? "; git's HEAD has moved" : "");
}

TimelineEntry ChangesInWords(const record::SessionChanged& changed, AuditDiffs& diffs) {
  constexpr auto kOwners = std::to_array<std::string_view>(
      {"perhaps by the session", "by the session", "by the host", "by somebody else"});
  const ChangeAuthor& author = changed.author;
  TimelineEntry entry =
      Saying(Tone::kRoutine, "changed", kOwners.at(static_cast<size_t>(author.owner)));
  if (author.start_seq) entry.text += Cat(", in what started at #", *author.start_seq);
  NetChanges net;
  net.Apply(changed);
  for (const FileDiff& change : diffs.Describe(".", net)) {
    entry.details.push_back(
        Cat(change.kind, ' ', change.path.lexically_normal(), Phrase(": ", change.note)));
    // The line above says what the diff's header does.
    const size_t hunks = change.diff.find("\n@@");
    if (hunks == std::string::npos) continue;
    for (const std::string_view line :
         Split(std::string_view(change.diff).substr(hunks + 1), '\n')) {
      if (!line.empty()) entry.details.push_back(Cat("  ", line));
    }
  }
  return entry;
}

TimelineEntry InWords(const record::TurnStart& turn) {
  return Saying(Tone::kRoutine, "turn", "a turn begins", ByWhom(turn.actor));
}

TimelineEntry InWords(const record::PolicyConfig& config) {
  return Saying(Tone::kRoutine, "config", "default preset ", config.default_preset);
}

TimelineEntry InWords(const auto& /*unremarkable*/) { return {}; }

}  // namespace

std::string ByWhom(const Actor& actor) {
  return Phrase(", by ", actor.by) + Phrase(" (through the ", actor.source, ")");
}

std::optional<TimelineEntry> Narrator::Tell(const Event& event) {
  const Result<Record> record = DecodeRecord(event);
  TimelineEntry entry = record ? std::visit([](const auto& kind) { return InWords(kind); }, *record)
                               : Saying(Tone::kDenied, "malformed", event.type);
  const auto* const changed = record ? std::get_if<record::SessionChanged>(&*record) : nullptr;
  if (changed != nullptr && diffs_ != nullptr) entry = ChangesInWords(*changed, *diffs_);
  if (entry.what.empty()) return std::nullopt;
  if (record) Relate(event, *record, entry);
  entry.seq = event.seq;
  entry.time = event.time;
  entry.text = Printable(entry.text);
  for (std::string& detail : entry.details) detail = Printable(detail);
  return entry;
}

void Narrator::Relate(const Event& event, const Record& record, TimelineEntry& entry) {
  if (std::holds_alternative<record::SessionForked>(record)) calls_.clear();
  if (const auto* const sent = std::get_if<record::ToolCall>(&record)) {
    calls_[sent->call_id] = {event.seq, sent->summary.size()};
    return;
  }
  const auto call = calls_.find(CallIdOf(record));
  const bool shown = call != calls_.end();
  if (const auto* const asked = std::get_if<record::ApprovalAsked>(&record)) {
    const std::string command = CommandOf(asked->ask.tool, asked->ask.arguments);
    if (command.size() > (shown ? call->second.summary_bytes : 0)) {
      entry.details.insert(entry.details.begin(), "command: " + command);
    }
  }
  if (!shown) return;
  entry.text = Cat('#', call->second.seq, ' ', entry.text);
  if (std::holds_alternative<record::JobStart>(record)) ++call->second.ends_to_come;
  const bool ends = std::holds_alternative<record::ToolResult>(record) ||
                    std::holds_alternative<record::JobEnd>(record);
  if (ends && --call->second.ends_to_come == 0) calls_.erase(call);
}

}  // namespace paddock
