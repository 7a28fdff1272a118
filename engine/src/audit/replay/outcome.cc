#include "engine/src/audit/replay/outcome.h"

#include <algorithm>
#include <array>

#include "events/src/base/strings.h"

namespace paddock {
namespace {

// The outcome that has this status's name.
CallOutcome OutcomeNamedLike(auto status) {
  return Parse<CallOutcome>(Name(status)).value_or(CallOutcome::kUnfinished);
}

std::optional<JobStatus> JobStatusOf(const CallState& call, const Prospects& prospects) {
  if (call.job_end) {
    return Parse<JobStatus>(Name(call.job_end->report.result.status)).value_or(JobStatus::kError);
  }
  if (std::ranges::count(call.runs, RunKind::kJob, &OpenRun::kind) == 0) return std::nullopt;
  return prospects.engine_lost ? JobStatus::kInterrupted : JobStatus::kRunning;
}

// Why its ask kept it from running, if it did. An expiry is logged only when somebody next looks.
std::optional<CallOutcome> StoppedByAsk(const CallState& call, std::int64_t now) {
  const AskState* const ask = call.ask();
  if (ask == nullptr || call.start) return std::nullopt;
  const bool overdue = !call.result && now >= ask->ask().expires_at;
  if (ask->waiting()) return overdue ? std::optional(CallOutcome::kExpired) : std::nullopt;
  if (ask->voided || (ask->approved() && overdue)) return CallOutcome::kVoided;
  if (ask->approved()) return std::nullopt;
  const record::ApprovalDecided& answer = ask->decided->value;
  if (answer.outcome == Outcome::kRejected) return CallOutcome::kRejected;
  // A switch or a lock also cancels an ask whose time was already up.
  const bool late = ask->ask().expires_at > 0 && ask->decided->time >= ask->ask().expires_at;
  const bool expired =
      answer.outcome == Outcome::kCancelled && (late || answer.reason == kExpiredReason);
  return expired ? CallOutcome::kExpired : CallOutcome::kRefused;
}

std::optional<CallStatus> LoggedStatus(const CallState& call, bool stopped_by_ask) {
  if (call.job_end && call.job_end->report.result.status == CallStatus::kInterrupted)
    return CallStatus::kInterrupted;
  if (call.result) return call.result->report.result.status;
  if (call.start) return std::nullopt;
  // A deferred call that is never sent again has no result to say that it was refused.
  if (stopped_by_ask) return CallStatus::kRefused;
  if (call.ask() != nullptr) return CallStatus::kPending;
  if (call.prepared) return call.cancel ? CallStatus::kCancelled : CallStatus::kPending;
  return std::nullopt;
}

CallOutcome OutcomeUnlessStopped(const CallState& call, const Prospects& prospects,
                                 const CallRecord& record) {
  if (record.denied) return CallOutcome::kDenied;
  if (record.job_status && record.job_status != JobStatus::kRunning)
    return OutcomeNamedLike(*record.job_status);
  if (!record.job_status && record.status && record.status != CallStatus::kPending)
    return OutcomeNamedLike(*record.status);
  if (!prospects.live) return CallOutcome::kUnfinished;
  if (prospects.engine_lost) return CallOutcome::kInterrupted;
  if (!call.runs.empty()) return CallOutcome::kRunning;
  if (!record.status) return CallOutcome::kUnfinished;
  const bool unanswered = call.ask() != nullptr && call.ask()->waiting();
  return unanswered ? CallOutcome::kWaiting : CallOutcome::kReady;
}

}  // namespace

const SandboxFacts* LastSandboxFacts(const CallState& call) {
  if (call.job_end && call.job_end->report.result.sandbox)
    return &*call.job_end->report.result.sandbox;
  if (call.result && call.result->report.result.sandbox)
    return &*call.result->report.result.sandbox;
  return nullptr;
}

void TellOutcome(const CallState& call, const Prospects& prospects, CallRecord& record) {
  // Elsewhere, or in the fork's source, an ask may yet have been answered in time. If the call
  // started, the log has lost the answer.
  const std::int64_t now = prospects.live && !call.start ? prospects.now : -1;
  const std::optional<CallOutcome> stopped = StoppedByAsk(call, now);
  record.status = LoggedStatus(call, stopped.has_value());
  if (call.result) record.code = call.result->report.result.code;
  if (const SandboxFacts* const facts = LastSandboxFacts(call)) record.denied = facts->denied;
  record.job_status = JobStatusOf(call, prospects);
  for (const AskState& ask : call.asks)
    record.approvals.push_back(ask.Describe(record.session, now));
  if (stopped == CallOutcome::kVoided && !call.ask()->voided)
    record.approvals.back().reason = kExpiredReason;
  // Another program's log has no starts, so there a result outweighs an answer.
  const bool ran = record.status && ImpliesStart(*record.status);
  record.outcome = stopped && !ran ? *stopped : OutcomeUnlessStopped(call, prospects, record);
}

std::string_view OutcomeInWords(CallOutcome outcome) {
  constexpr auto kWords = std::to_array<std::string_view>({
      "the log does not say how it ended",
      "it ran and succeeded",
      "it ran and failed",
      "the sandbox denied it something",
      "it ran out of time",
      "it was cancelled",
      "its engine died while it ran",
      "it was faulty, or could not be run",
      "it was refused, and never ran",
      "its ask was rejected, so it never ran",
      "nobody answered its ask in time, so it never ran",
      "its approval was voided before it was used, so it never ran",
      "its ask has no answer yet",
      "it may run, but has not been sent again",
      "it has started, and has no end yet",
  });
  static_assert(kWords.size() == Names<CallOutcome>::kValues.size());
  return kWords.at(static_cast<size_t>(outcome));
}

bool StandsAllowed(const CallRecord& call, const Ask& ask) {
  return ask.outcome && Allows(*ask.outcome) && call.outcome != CallOutcome::kVoided;
}

std::string AnswerInWords(const CallRecord& call, const Ask& ask) {
  if (call.outcome == CallOutcome::kExpired) return "expired";
  if (!ask.outcome) return call.outcome == CallOutcome::kWaiting ? "waiting" : "no answer";
  return Cat(*ask.outcome, ask.by ? " by " : "", ask.by.value_or(""),
             call.outcome == CallOutcome::kVoided ? ", then voided" : "");
}

}  // namespace paddock
