// The calls of a whole session, reduced while its events stream by.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/src/model/call_state.h"

namespace paddock {

// Keeps only the calls that are open, so its memory does not grow with the session.
class CallTracker {
 public:
  // Takes each call once it has closed. A hook that runs after that comes as a state of its own,
  // with no `call`.
  using OnClosed = std::function<Status(CallState&& call)>;

  explicit CallTracker(OnClosed on_closed) : on_closed_(std::move(on_closed)) {}

  // Takes each event in turn. A fork mark gives up the open calls, since none of them is live.
  [[nodiscard]] Status Apply(const Event& event, Record record);
  // Gives up the calls that are still open.
  [[nodiscard]] Status Finish();

  // Null unless it is open.
  const CallState* Find(std::string_view call_id) const;
  const CallState* FindByAsk(std::string_view ask_id) const;
  // Whether a call, job or hook has started and not ended.
  bool AnyRuns() const;

 private:
  using Calls = std::map<std::string, CallState, std::less<>>;

  Status Close(Calls::iterator call);

  const OnClosed on_closed_;
  Calls open_;
  std::map<std::string, std::string, std::less<>> call_of_ask_;
};

}  // namespace paddock
