#include "engine/src/calls/ending.h"

#include "engine/src/calls/causes.h"
#include "engine/src/model/redact.h"
#include "engine/src/model/tags.h"
#include "engine/src/model/turn.h"
#include "engine/src/sessions/asks.h"

namespace paddock {
namespace {

std::string RefusalReason(const CallResult& result) {
  return result.code ? Cat(*result.code) : "sandbox denial";
}

// What makes two refusals the same: the call but for its spelling, or what it was refused.
std::vector<std::string> RefusalDigests(const Log& log, const CallResult& result,
                                        const Subject& subject) {
  const bool denied =
      MetDenial(result) && result.status != CallStatus::kOk && !DenialsSeemIncidental(result);
  if (result.status != CallStatus::kRefused && !denied) return {};
  std::vector<std::string> digests = {log.Digest({subject.rough, RefusalReason(result)})};
  std::string target = result.code == Code::kTargetRefused ? result.notes : "";
  if (result.sandbox && result.sandbox->denied && !result.sandbox->denials.empty()) {
    const std::vector<Denial> complaints = Complaints(result);
    const Denial& first = complaints.empty() ? result.sandbox->denials[0] : complaints[0];
    target = Cat(first.path, first.host);
  }
  if (!target.empty()) digests.push_back(log.Digest({"target", result.tool, target}));
  return digests;
}

// Whether a retry of what `end` was denied has been approved since the event `from`.
Result<bool> RetryWasApproved(const SessionView& log, const RunEnd& end, std::int64_t from) {
  const std::optional<SandboxFacts>& facts = end.report.result.sandbox;
  if (!facts || !facts->denied) return false;
  const auto met = [&](const Denial& denial) { return Contains(facts->denials, denial); };
  const std::vector<Event> asks =
      TRY(log.All({.type = record::ApprovalAsked::kType, .from = from}));
  for (const Event& event : asks) {
    const CallState call = TRY(LoadCallOf(log, event));
    const AskState* const ask = call.ask();
    if (ask == nullptr || !ask->approved() || ask->ask().request == Widening()) continue;
    if (ask->asked.value.subject == end.subject || std::ranges::any_of(ask->ask().denials, met))
      return true;
  }
  return false;
}

Result<bool> TripsBreaker(const SessionView& log, const RunEnd& end, std::int64_t limit) {
  if (end.refusals.empty()) return false;
  if (limit == 1) return true;
  const SessionPolicy session = TRY(LoadPolicy(log));
  const Turn turn = TRY(LoadTurn(log, session));
  for (const std::string& digest : end.refusals) {
    const std::vector<Event> earlier = TRY(Recent(log, turn, RefusalTag(digest), limit - 1));
    if (std::ssize(earlier) + 1 < limit) continue;
    const bool approved = TRY(RetryWasApproved(log, end, earlier.back().seq));
    if (!approved) return true;
  }
  return false;
}

Record EndRecord(RunEnd end, const OpenRun& run) {
  if (end.kind == RunKind::kCall) {
    return record::ToolResult{std::move(end.report), std::move(end.subject),
                              std::move(end.refusals)};
  }
  if (end.kind == RunKind::kJob) {
    end.report.result.job_id = run.job_id;
    return record::JobEnd{std::move(end.report), std::move(end.subject)};
  }
  const CallResult result = Finished(std::move(end.report));
  return record::HookResult{result.call_id,   run.when,    result.status,
                            result.exit_code, result.text, run.seq};
}

}  // namespace

RunEnd PrepareEnd(const Log& log, const Config& config, const Report& report,
                  const Subject& subject, RunKind kind, std::optional<std::int64_t> start_seq) {
  RunEnd end{kind, start_seq, Redacted(report, config.log_content), subject.exact};
  if (kind == RunKind::kCall && config.refusal_repeats > 0)
    end.refusals = RefusalDigests(log, report.result, subject);
  return end;
}

Result<bool> LogEnd(Transaction& transaction, const Config& config, RunEnd end,
                    const std::optional<Cancellation>& cancelled) {
  const std::string call_id = end.report.result.call_id;
  const CallState* const call = TRY(transaction.Call(call_id));
  const OpenRun* const open = end.start_seq ? call->FindRun(*end.start_seq) : nullptr;
  if (end.start_seq ? open == nullptr : call->result.has_value()) return false;
  const OpenRun run = open != nullptr ? *open : OpenRun();

  if (cancelled) TRY(CancelCalls(transaction, call_id, *cancelled));
  if (const AskState* const ask = call->ask(); !end.start_seq && ask != nullptr && ask->open()) {
    TRY(VoidAsk(transaction, *ask, EngineItself(), "its call ended without running"));
  }
  const bool stalled = TRY(TripsBreaker(transaction, end, config.refusal_repeats));
  if (stalled) NoteStall(end.report.result, config);
  const bool all_dead = end.report.all_dead;
  TRY(transaction.Append(EndRecord(std::move(end), run)));
  if (!all_dead) TRY(transaction.Append(record::SandboxUnconfirmed{call_id}));
  if (stalled) TRY(transaction.Append(record::TurnStalled{call_id, config.refusal_repeats}));
  return stalled;
}

void NoteStall(CallResult& result, const Config& config) {
  result.stop_turn = true;
  AddNote(result, Cat("[stop: this ", result.tool, " call has met the same refusal (",
                      RefusalReason(result), ") ", config.refusal_repeats,
                      " times in this turn. Do not try it again; tell the user what you need.]"));
}

}  // namespace paddock
