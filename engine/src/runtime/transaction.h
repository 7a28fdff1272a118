#pragma once

#include <map>
#include <string>
#include <vector>

#include <paddock/diagnostic_log.h>

#include "engine/src/model/call_state.h"
#include "events/src/log/session_view.h"

namespace paddock {

// A session within a write. It is the only way to log one of Paddock's own events, and derives the
// tags itself, so they cannot disagree with the events. Use one at a time for each session.
class Transaction : public SessionView {
 public:
  // `trace`, if any, gets a line for each step of a call that is appended.
  Transaction(Writer& writer, std::string_view id, std::vector<Diagnostic>* trace = nullptr)
      : SessionView(writer, id), writer_(writer), trace_(trace) {}

  // For a session that the write's scope does not name yet.
  [[nodiscard]] static Result<Transaction> Claim(Writer& writer, std::string_view id);

  // Returns the new event's seq.
  [[nodiscard]] Result<std::int64_t> Append(Record record);

  // A call's state, which lives as long as this and follows what is appended.
  [[nodiscard]] Result<const CallState*> Call(std::string_view call_id);
  // The same for an event that has a passing tag, and so may start an `older` run.
  [[nodiscard]] Result<const CallState*> CallOf(const Event& event);

  Writer& writer() { return writer_; }
  std::int64_t now() const { return writer_.Now(); }

 private:
  Result<CallState*> Load(std::string_view call_id);

  Writer& writer_;
  std::vector<Diagnostic>* trace_;
  std::map<std::string, CallState, std::less<>> calls_;
};

}  // namespace paddock
