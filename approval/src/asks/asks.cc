#include "approval/src/asks/asks.h"

#include "events/src/base/crypto.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr std::string_view kOpenAskTag = "@open-ask";

std::string AskTag(std::string_view id) { return Cat("@ask:", id); }

}  // namespace

Result<AskState> OpenAsk(Transaction& transaction, std::string_view call_id,
                         std::int64_t expires_at, Json details, Tags tags) {
  const std::string id = "a" + RandomHex(8);
  details.update({{"id", id}, {"call_id", call_id}, {"expires_at", expires_at}});
  tags.insert(tags.end(), {AskTag(id), std::string(kOpenAskTag)});
  const std::int64_t seq = TRY(transaction.Append(kAskedEvent, details, tags));
  Event asked = TRY(transaction.At(seq));
  return FoldAsk(transaction, std::move(asked));
}

Result<AskState> FoldAsk(const SessionView& log, Event asked) {
  AskState ask = TRY(DecodeWith(asked, [](const Json& data) {
    return AskState{data.at("id"), data.at("call_id"), data.at("expires_at")};
  }));
  TRY(log.Scan({.tag = AskTag(ask.id), .from = asked.seq + 1}, [&](const Event& event) {
    return DecodeWith(event, [&](const Json& data) {
      ReadField(data, "reason", ask.reason);
      ask.voided = event.type == kVoidedEvent;
      if (event.type == kDecidedEvent) {
        ask.decision = {data.at("outcome").get<Outcome>(), event.seq, data.at("by")};
        ask.decided_at = event.time;
      }
      return true;
    });
  }));
  ask.asked = std::move(asked);
  return ask;
}

Result<EventAddress> LocateAsk(const Snapshot& snapshot, std::string_view id) {
  const std::vector<EventAddress> events = TRY(snapshot.Find(AskTag(id)));
  if (!events.empty()) return events.front();
  return Fail(Code::kNotFound, "no ask \"", FirstChars(id, 200),
              "\"; `paddock approvals list` shows those that wait");
}

Result<std::vector<AskState>> OpenAsks(const SessionView& log) {
  std::vector<Event> events = TRY(log.All({.tag = kOpenAskTag}));
  std::vector<AskState> asks;
  for (Event& asked : events) {
    AskState ask = TRY(FoldAsk(log, std::move(asked)));
    asks.push_back(std::move(ask));
  }
  return asks;
}

Result<std::vector<EventAddress>> LocateOpenAsks(const Snapshot& snapshot) {
  return snapshot.Find(kOpenAskTag);
}

Status AnswerAsk(Transaction& transaction, const AskState& ask, Outcome outcome, const Actor& by,
                 const std::optional<std::string>& reason) {
  if (ask.decision) {
    return Fail(Code::kAlreadyDecided, "the ask ", ask.id, " is already ", ask.decision->value,
                " (", ask.reason.value_or("by " + ask.decision->by),
                "), and the first answer stands; a new call can ask again");
  }
  const Json data = {
      {"id", ask.id}, {"call_id", ask.call_id}, {"outcome", outcome}, {"reason", reason}};
  TRY(transaction.AppendBy(by, kDecidedEvent, data, {AskTag(ask.id)}));
  return Allows(outcome) ? Status() : transaction.Untag(kOpenAskTag, ask.asked.seq);
}

Status VoidAsk(Transaction& transaction, const AskState& ask, const Actor& by,
               const std::string& reason) {
  if (ask.waiting()) return AnswerAsk(transaction, ask, Outcome::kCancelled, by, reason);
  const Json data = {{"id", ask.id}, {"call_id", ask.call_id}, {"reason", reason}};
  TRY(transaction.AppendBy(by, kVoidedEvent, data, {AskTag(ask.id)}));
  return transaction.Untag(kOpenAskTag, ask.asked.seq);
}

Status VoidOpenAsks(Transaction& transaction, const Actor& by, const std::string& reason) {
  const std::vector<AskState> asks = TRY(OpenAsks(transaction));
  for (const AskState& ask : asks) TRY(VoidAsk(transaction, ask, by, reason));
  return {};
}

Status SpendApproval(Transaction& transaction, const AskState& ask) {
  return transaction.Untag(kOpenAskTag, ask.asked.seq);
}

}  // namespace paddock
