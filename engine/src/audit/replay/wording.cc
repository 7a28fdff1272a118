#include "engine/src/audit/replay/wording.h"

#include "engine/src/audit/replay/messages.h"
#include "engine/src/model/call_state.h"
#include "engine/src/tools/built_in.h"
#include "events/src/base/fields.h"
#include "events/src/base/utf8.h"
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

// The first lines of a text, and a note if there is more.
void AddExcerpt(std::string_view text, std::vector<std::string>& lines) {
  constexpr size_t kMostChars = 2000;
  const std::string_view shown = FirstChars(text, kMostChars);
  if (Trim(shown).empty()) return;
  for (const std::string_view line : Split(Trim(shown), '\n')) lines.emplace_back(line);
  if (shown.size() < text.size()) lines.emplace_back(kShortenedNote);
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
  for (const std::string& line : ConnectionsInWords(result))
    entry.details.push_back("reached " + line);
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
  TimelineEntry entry =
      Saying(Tone::kCall, "call", call.tool, Phrase(": ", call.summary), cut ? "\u2026" : "");
  if (!call.traceparent.empty()) entry.details = {"traceparent: " + call.traceparent};
  return entry;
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

TimelineEntry StartInWords(const record::ToolStart& start, const Policy& session) {
  std::vector<std::string> sources;
  sources.reserve(start.authority.size());
  for (const AuthoritySource& source : start.authority) {
    sources.push_back(Cat(source.kind, " #", source.seq, " by ", source.by));
  }
  const auto gate = start.gate ? std::optional(start.gate->command_class) : std::nullopt;
  return Saying(Tone::kRoutine, "start",
                PolicyInWords(start.policy.mode, start.policy.network, gate, session), "; from ",
                Join(sources));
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
  TimelineEntry entry = Saying(Tone::kRoutine, "hook", end.when, ": ", end.status);
  if (end.exit_code.value_or(0) != 0) entry.text += Cat(", exit ", *end.exit_code);
  AddExcerpt(end.output, entry.details);
  return entry;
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

TimelineEntry InWords(const record::CredentialAdded& added) {
  return Saying(Tone::kPolicy, "credential", added.binding.name, " is bound to ",
                Join(added.binding.hosts), ByWhom(added.actor));
}

TimelineEntry InWords(const record::CredentialRevoked& revoked) {
  return Saying(Tone::kPolicy, "revoke", "the credential ", revoked.name, ByWhom(revoked.actor));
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

TimelineEntry MessageInWords(const ChatMessage& message) {
  TimelineEntry entry =
      Saying(message.role == "user" ? Tone::kCall : Tone::kRoutine,
             message.role.empty() ? "message" : message.role, Phrase("", message.by, ": "));
  AddExcerpt(message.text, entry.details);
  if (entry.details.empty()) return entry;
  entry.text += entry.details.front();
  entry.details.erase(entry.details.begin());
  return entry;
}

TimelineEntry InWords(const record::PolicyConfig& config) {
  return Saying(Tone::kRoutine, "config", "the engine's settings; their default preset is ",
                config.default_preset);
}

TimelineEntry InWords(const auto& /*unremarkable*/) { return {}; }

}  // namespace

std::string ByWhom(const Actor& actor) {
  return Phrase(", by ", actor.by) + Phrase(" (through the ", actor.source, ")");
}

std::string PolicyInWords(Mode mode, Network network, std::optional<CommandClass> gate,
                          const Policy& session) {
  std::string policy = Cat(mode, ", network ", network);
  if (!gate) return policy;
  const Network own = session.mode == Mode::kDangerFullAccess ? Network::kHost : session.network;
  const bool narrowed = mode < session.mode || network < own;
  const std::string before = Cat(session.mode, ", network ", own);
  return Cat(policy, ", gated as ", *gate, narrowed ? Cat(" and so narrowed from ", before) : "");
}

std::vector<std::string> ConnectionsInWords(const CallResult& result) {
  std::vector<std::string> lines;
  for (const HostConnections& reached : result.connections) {
    // An entry without numbers only names one more credential.
    const std::string traffic =
        reached.count == 0
            ? ""
            : Cat(": ", reached.count, reached.count == 1 ? " connection, " : " connections, ",
                  reached.bytes_out, " bytes out, ", reached.bytes_in, " in");
    lines.push_back(Cat(reached.host, traffic,
                        Phrase(", with the credential ", reached.credential.value_or(""))));
  }
  if (result.connections_cut) lines.emplace_back("more hosts than the log lists");
  return lines;
}

std::string CommandOf(const std::string& tool, const std::string& arguments) {
  Fields fields;
  return fields.Read(arguments) ? fields.Text(TraitsOfTool(tool).command) : "";
}

TimelineEntry EventInWords(const Event& event, const Record& record,
                           const WordingContext& context) {
  const auto words = Overloaded{
      [&](const record::ToolStart& start) { return StartInWords(start, context.session); },
      [&](const record::TurnStart& turn) {
        return Saying(Tone::kRoutine, "turn", "turn ", context.turn, " begins", ByWhom(turn.actor));
      },
      [&](const record::SessionChanged& changed) {
        return context.diffs == nullptr ? TimelineEntry() : ChangesInWords(changed, *context.diffs);
      },
      [&](const record::Other& /*hosts*/) {
        const std::optional<ChatMessage> message = MessageIn(event);
        return message ? MessageInWords(*message) : TimelineEntry();
      },
      [](const auto& kind) { return InWords(kind); },
  };
  return std::visit(words, record);
}

}  // namespace paddock
