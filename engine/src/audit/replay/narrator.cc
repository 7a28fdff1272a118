#include "engine/src/audit/replay/narrator.h"

#include <paddock/text.h>

#include "approval/src/asks/asks.h"
#include "engine/src/audit/base/policy_fold.h"
#include "engine/src/audit/transfer/dsh.h"
#include "engine/src/records/codec.h"
#include "sandbox/src/knobs/grants.h"

namespace paddock {
namespace {

using Tone = TimelineEntry::Tone;

TimelineEntry Saying(Tone tone, std::string_view what, std::string text) {
  return {.tone = tone, .what = std::string(what), .text = std::move(text)};
}

// A field between two texts, or nothing if the event lacks it.
std::string Phrase(const Fields& fields, std::string_view before, std::string_view key,
                   std::string_view after = "") {
  const std::string value = fields.Text(key);
  return value.empty() ? "" : Cat(before, value, after);
}

std::string AndWhy(const Fields& fields) { return ByWhom(fields) + Phrase(fields, ": ", "reason"); }

TimelineEntry TellOfStart(const StartRecord& start) {
  std::vector<std::string> sources;
  sources.reserve(start.authority.size());
  for (const AuthorityRecord& source : start.authority) {
    sources.push_back(Cat(source.kind, " #", source.seq, " by ", source.by));
  }
  const std::string gate = start.gate ? Cat(", gated as ", start.gate->command_class) : "";
  return Saying(
      Tone::kRoutine, "start",
      Cat(start.policy.mode, ", network ", start.policy.network, gate, "; from ", Join(sources)));
}

TimelineEntry TellOfReport(const Report& report, bool of_job) {
  const CallResult& result = report.result;
  const bool denied = result.sandbox && result.sandbox->denied;
  TimelineEntry entry =
      Saying(denied || result.status == CallStatus::kRefused ? Tone::kDenied : Tone::kRoutine,
             denied ? "denied" : "result", Cat(of_job ? "its job: " : "", result.status));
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

std::string CommandOf(const Fields& fields) {
  Fields arguments;
  arguments.Read(fields.Raw("arguments"));
  return arguments.Text("command");
}

TimelineEntry TellOfSending(const Fields& fields) {
  const std::string summary = fields.Text("summary");
  const bool cut = CommandOf(fields).size() > summary.size();
  return Saying(
      Tone::kCall, "call",
      Cat(fields.Text("tool"), summary.empty() ? "" : ": ", summary, cut ? "\u2026" : ""));
}

// `shown_bytes` is how much of the command the call's own line has.
TimelineEntry TellOfAsk(const Fields& fields, size_t shown_bytes) {
  TimelineEntry entry = Saying(Tone::kPolicy, "ask", fields.Text("summary"));
  const std::string command = CommandOf(fields);
  if (command.size() > shown_bytes) entry.details.push_back("command: " + command);
  std::string why = Phrase(fields, "justification: ", "justification");
  if (!why.empty()) entry.details.push_back(std::move(why));
  return entry;
}

}  // namespace

std::string ByWhom(const Fields& fields) {
  return Phrase(fields, ", by ", "by") + Phrase(fields, " (through the ", "source", ")");
}

Result<TimelineEntry> Narrator::TellOfCall(const Event& event) {
  const std::string_view type = event.type;
  if (type == kStartEvent) return Decode<StartRecord>(event).map(TellOfStart);
  if (type == kResultEvent || type == kJobEndEvent) {
    const Report report = TRY(Decode<Report>(event));
    return TellOfReport(report, type == kJobEndEvent);
  }
  if (type == kAskedEvent) {
    const auto call = calls_.find(fields_.Text("call_id"));
    return TellOfAsk(fields_, call == calls_.end() ? 0 : call->second.summary_bytes);
  }
  if (type == kDecidedEvent) {
    const Outcome outcome = TRY(DecodeField<Outcome>(event, "outcome"));
    return Saying(Allows(outcome) ? Tone::kAllowed : Tone::kDenied, "answer",
                  Cat(outcome, AndWhy(fields_)));
  }
  if (type == kVoidedEvent) return Saying(Tone::kDenied, "void", "its approval" + AndWhy(fields_));
  if (type == kCancelEvent) return Saying(Tone::kDenied, "cancel", "requested" + AndWhy(fields_));
  if (type == kStalledEvent) return Saying(Tone::kDenied, "stalled", "the same refusal repeats");
  if (type == kJobStartEvent) return Saying(Tone::kRoutine, "job", fields_.Text("job_id"));
  if (type == kHookStartEvent || type == kHookResultEvent) {
    return Saying(Tone::kRoutine, "hook",
                  Cat(fields_.Text("when"), ": ", fields_.Text("command"), fields_.Text("status")));
  }
  return TimelineEntry();
}

TimelineEntry Narrator::TellOfSession(const Event& event) const {
  const std::string_view type = event.type;
  const Fields& f = fields_;
  const auto policy = [&](std::string_view what, const auto&... parts) {
    return Saying(Tone::kPolicy, what, Cat(parts..., AndWhy(f)));
  };
  if (type == kCreatedEvent) {
    return policy("created", f.Text("id"), Phrase(f, " in ", "workspace"),
                  Phrase(f, ", child of ", "parent"), Phrase(f, ", a log of ", "format"));
  }
  if (type == kForkedEvent) return policy("forked", f.Text("id"), " from ", f.Text("forked_from"));
  if (type == kPresetKnob.type) return policy("switch", "preset ", f.Text(kPresetKnob.field));
  if (const KnobKind* kind = FindKnob(type)) {
    return policy("switch", kind->noun, ' ', f.Text(kind->knob.field));
  }
  if (type == kGrantEvent) {
    return policy("grant", f.Text("id"), Phrase(f, " to write ", "path"),
                  Phrase(f, " to reach ", "host"));
  }
  if (type == kRevokeEvent) return policy("revoke", f.Text("id"));
  if (type == kLockedEvent) return policy("lock", "the session is locked");
  if (type == kUnlockedEvent) return policy("unlock", "the lock is lifted");
  if (type == kUnconfirmedEvent) return policy("network", "withheld: a process may have lived on");
  if (type == kTornEvent) return policy("torn", "the imported file ended in a torn tail");
  if (type == kSkippedEvent)
    return policy("gap", "the imported file lacks ", f.Raw("events"), " events");
  if (type == kTurnEvent) return Saying(Tone::kRoutine, "turn", "a turn begins" + ByWhom(f));
  if (type == kConfigEvent) {
    return Saying(Tone::kRoutine, "config", "default preset " + f.Text("default_preset"));
  }
  return {};
}

std::optional<TimelineEntry> Narrator::Tell(const Event& event) {
  const bool readable = fields_.Read(event.data);
  const std::string call_id = fields_.Text("call_id");
  TimelineEntry entry = TellOfSession(event);
  if (event.type == kForkedEvent) calls_.clear();
  if (!readable) {
    entry = Saying(Tone::kDenied, "malformed", event.type);
  } else if (event.type == kCallEvent) {
    calls_[call_id] = {.seq = event.seq, .summary_bytes = fields_.Text("summary").size()};
    entry = TellOfSending(fields_);
  } else if (entry.what.empty()) {
    entry = TellOfCall(event).value_or(Saying(Tone::kDenied, "malformed", event.type));
    if (entry.what.empty()) return std::nullopt;
    if (const auto call = calls_.find(call_id); call != calls_.end()) {
      entry.text = Cat('#', call->second.seq, ' ', entry.text);
      if (event.type == kJobStartEvent) ++call->second.ends_to_come;
      const bool ends = event.type == kResultEvent || event.type == kJobEndEvent;
      if (ends && --call->second.ends_to_come == 0) calls_.erase(call);
    }
  }
  entry.seq = event.seq;
  entry.time = event.time;
  entry.text = Printable(entry.text);
  for (std::string& detail : entry.details) detail = Printable(detail);
  return entry;
}

}  // namespace paddock
