#include "engine/src/sessions/asks.h"

#include "engine/src/model/tags.h"

namespace paddock {

Result<std::vector<AskState>> LoadOpenAsks(const SessionView& log) {
  std::vector<AskState> asks;
  TRY(log.Scan({.tag = kOpenAskTag}, [&](const Event& asked) -> Result<bool> {
    const CallState call = TRY(LoadCallOf(log, asked));
    if (call.ask() != nullptr && call.ask()->open()) asks.push_back(*call.ask());
    return true;
  }));
  return asks;
}

Status AnswerAsk(Transaction& transaction, const AskState& state, Outcome outcome, const Actor& by,
                 const std::optional<std::string>& reason) {
  const Ask& ask = state.ask();
  if (state.decided) {
    const Ask shown = state.Describe(transaction.id(), std::nullopt);
    return Fail(Code::kAlreadyDecided, "the ask ", ask.id, " is already ",
                state.decided->value.outcome, " (",
                shown.reason.value_or("by " + state.decided->value.actor.by),
                "), and the first answer stands; a new call can ask again");
  }
  TRY(transaction.Append(record::ApprovalDecided{ask.id, ask.call_id, outcome, reason, by}));
  return {};
}

Status VoidAsk(Transaction& transaction, const AskState& state, const Actor& by,
               const std::string& reason) {
  if (state.waiting()) return AnswerAsk(transaction, state, Outcome::kCancelled, by, reason);
  TRY(transaction.Append(record::ApprovalVoided{state.ask().id, state.ask().call_id, reason, by}));
  return {};
}

}  // namespace paddock
