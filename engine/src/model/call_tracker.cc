#include "engine/src/model/call_tracker.h"

namespace paddock {

Status CallTracker::Apply(const Event& event, Record record) {
  if (std::holds_alternative<record::SessionForked>(record)) return Finish();
  std::string id(CallIdOf(record));
  const auto* const asked = std::get_if<record::ApprovalAsked>(&record);
  if (asked != nullptr) call_of_ask_[asked->ask.id] = id;
  // An answer belongs to its ask, whatever call it names.
  const auto* const decided = std::get_if<record::ApprovalDecided>(&record);
  const auto* const voided = std::get_if<record::ApprovalVoided>(&record);
  if (decided != nullptr || voided != nullptr) {
    const CallState* const asker = FindByAsk(decided != nullptr ? decided->id : voided->id);
    if (asker == nullptr) return {};
    id = asker->id;
  } else if (id.empty() && asked == nullptr) {
    return {};
  }
  // A foreign log may use an id again.
  if (const auto earlier = open_.find(id);
      earlier != open_.end() && std::holds_alternative<record::ToolCall>(record)) {
    TRY(Close(earlier));
  }
  const auto call = open_.try_emplace(id).first;
  call->second.id = std::move(id);
  call->second.Apply(event, std::move(record));
  return call->second.closed() ? Close(call) : Status();
}

Status CallTracker::Finish() {
  while (!open_.empty()) TRY(Close(open_.begin()));
  return {};
}

const CallState* CallTracker::Find(std::string_view call_id) const {
  const auto found = open_.find(call_id);
  return found == open_.end() ? nullptr : &found->second;
}

const CallState* CallTracker::FindByAsk(std::string_view ask_id) const {
  const auto found = call_of_ask_.find(ask_id);
  return found == call_of_ask_.end() ? nullptr : Find(found->second);
}

bool CallTracker::AnyRuns() const {
  return std::ranges::any_of(open_, [](const auto& call) { return !call.second.runs.empty(); });
}

Status CallTracker::Close(Calls::iterator call) {
  const Calls::node_type closed = open_.extract(call);
  for (const AskState& ask : closed.mapped().asks) call_of_ask_.erase(ask.ask().id);
  return on_closed_(std::move(closed.mapped()));
}

}  // namespace paddock
