#include "engine/src/calls/ending.h"

#include "engine/src/calls/call_state.h"
#include "engine/src/calls/reports.h"
#include "engine/src/policy/turn.h"
#include "engine/src/records/codec.h"
#include "engine/src/records/redact.h"
#include "engine/src/records/tags.h"
#include "events/src/base/clock.h"
#include "events/src/base/crypto.h"

namespace paddock {
namespace {

bool WasDenied(const CallResult& result) { return result.sandbox && result.sandbox->denied; }

Status AppendEnd(Transaction& transaction, const Config& config, std::string_view type,
                 const Report& report, const std::string& subject, Tags tags) {
  const CallResult& result = report.result;
  const bool confined = result.sandbox && result.sandbox->mode != Mode::kDangerFullAccess;
  const bool failed = result.status == CallStatus::kFailed || result.status == CallStatus::kTimeout;
  if (WasDenied(result)) tags.emplace_back(kDeniedTag);
  if (confined && (failed || WasDenied(result))) tags.push_back(FailedTag(subject));
  if (result.code == Code::kSandboxUnavailable) tags.emplace_back(kUnavailableTag);
  TRY(transaction.Append(type, Redacted(report, config.log_content), tags));
  return report.all_dead ? Status() : LogUnconfirmed(transaction, result.call_id);
}

// The refusal breaker. Returns how often this turn has now seen the refusal, up to the limit.
Result<std::int64_t> CountRepeats(const SessionView& log, const std::string& tag,
                                  std::int64_t limit) {
  const Turn turn = TRY(FoldTurn(log, NowMs()));
  const std::vector<Event> earlier = TRY(Recent(log, turn, tag, limit));
  return std::min(std::ssize(earlier) + 1, limit);
}

// What makes two refusals the same: the call but for its spelling, or what it was refused.
Tags RefusalTags(const CallResult& result, const Subject& subject, std::string_view reason) {
  Tags tags = {RefusalTag(Cat(subject.rough, ":", reason))};
  std::string target = result.code == Code::kTargetRefused ? result.notes : "";
  if (WasDenied(result) && !result.sandbox->denials.empty()) {
    target = Cat(result.sandbox->denials[0].path, result.sandbox->denials[0].host);
  }
  if (!target.empty()) tags.push_back(RefusalTag(Sha256({result.tool, target}).substr(0, 32)));
  return tags;
}

}  // namespace

Status LogResult(Transaction& transaction, const Config& config, Report& report,
                 const Subject& subject) {
  CallResult& result = report.result;
  const CallState call = TRY(FoldCall(transaction, result.call_id));
  if (call.result) return {};
  if (call.ask && call.start_seq < 0 && (call.ask->waiting() || call.ask->approved())) {
    TRY(VoidAsk(transaction, *call.ask, Core::Itself(), "its call ended without running"));
  }

  Tags tags = {CallTag(result.call_id)};
  const std::int64_t limit = config.refusal_repeats;
  if (limit > 0 && (result.status == CallStatus::kRefused || WasDenied(result))) {
    const std::string reason = result.code ? Cat(*result.code) : "sandbox denial";
    for (const std::string& tag : RefusalTags(result, subject, reason)) {
      const std::int64_t repeats = TRY(CountRepeats(transaction, tag, limit));
      result.stop_turn = result.stop_turn || repeats == limit;
      tags.push_back(tag);
    }
    if (result.stop_turn) {
      AddNote(result, Cat("[stop: this ", result.tool, " call has met the same refusal (", reason,
                          ") ", limit,
                          " times in this turn. Do not try it again; tell the user "
                          "what you need.]"));
    }
  }
  TRY(AppendEnd(transaction, config, kResultEvent, report, subject.exact, std::move(tags)));
  if (result.stop_turn) {
    TRY(transaction.Append(kStalledEvent, {{"call_id", result.call_id}, {"repeats", limit}}));
  }
  TRY(transaction.Untag(kLiveTag, call.call_seq));
  return transaction.Untag(kRunningTag, call.start_seq);
}

Status LogJobEnd(Transaction& transaction, const Config& config, const Report& report,
                 const std::string& subject, std::int64_t start_seq) {
  TRY(AppendEnd(transaction, config, kJobEndEvent, report, subject, {}));
  TRY(transaction.Untag(kLiveTag, start_seq));
  return transaction.Untag(kRunningTag, start_seq);
}

Status LogUnconfirmed(Transaction& transaction, const std::string& call_id) {
  TRY(transaction.Append(kUnconfirmedEvent, {{"call_id", call_id}}));
  return {};
}

}  // namespace paddock
