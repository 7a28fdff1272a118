// The reducer of a call's events: its ask, and what was started for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/model/records.h"
#include "events/src/log/session_view.h"

namespace paddock {

inline constexpr std::string_view kExpiredReason = "it expired";

// Who is logged for what nobody chose, such as an expiry.
inline constexpr std::string_view kEngineItself = "paddock";

inline bool Allows(Outcome outcome) {
  return outcome == Outcome::kAllowedOnce || outcome == Outcome::kAllowedSession;
}

// An ask is decided once. If that allows it, it is then spent by its call's start, or voided.
struct AskState {
  Stamped<record::ApprovalAsked> asked;
  std::optional<Stamped<record::ApprovalDecided>> decided;
  std::optional<Stamped<record::ApprovalVoided>> voided;
  std::optional<std::int64_t> spent;  // The seq of that start.

  const Ask& ask() const { return asked.value.ask; }
  bool waiting() const { return !decided; }
  bool approved() const { return decided && Allows(decided->value.outcome) && !voided; }
  bool open() const { return waiting() || (approved() && !spent); }

  // As a host sees it. Given `now`, one that has waited past its time is shown as cancelled,
  // whether or not that is logged yet.
  Ask Describe(const std::string& session, std::optional<std::int64_t> now) const;
};

enum class RunKind { kCall, kJob, kHook };

// Something that has started, and has no end yet.
struct OpenRun {
  RunKind kind = RunKind::kCall;
  std::int64_t seq = 0;  // Of its start.
  std::string engine;
  std::string job_id;
  HookTime when = HookTime::kBefore;
  bool cancelled = false;
  bool older = false;  // A job or hook that release 1.0 started, and did not index by its call.
};

// The run that `record` starts, if it starts one.
std::optional<OpenRun> RunStartedBy(const Event& event, const Record& record);

struct CallState {
  std::string id;
  std::int64_t last_seq = -1;  // Of the last event that was applied.
  std::optional<Stamped<record::ToolCall>> call;
  std::vector<AskState> asks;  // Paddock asks at most once for a call. A foreign log may have more.
  std::optional<Stamped<record::ToolPrepared>> prepared;  // The last time that it was.
  std::optional<Stamped<record::ToolStart>> start;
  std::optional<record::ToolCancel> cancel;
  std::optional<record::ToolResult> result;
  std::optional<record::JobEnd> job_end;
  std::vector<OpenRun> runs;

  const AskState* ask() const { return asks.empty() ? nullptr : &asks.back(); }
  const AskState* FindAsk(std::string_view ask_id) const;
  const OpenRun* FindRun(std::int64_t start_seq) const;
  // Whether it expects no more events, though a hook may yet run after it.
  bool closed() const;

  // The reducer. What is out of place is passed over; `verify` reports that.
  void Apply(const Event& event, Record record);
};

// Applies the call's events, which it finds by their tags.
[[nodiscard]] Result<CallState> LoadCall(const SessionView& log, std::string_view call_id);

// The same for the call that an event belongs to.
[[nodiscard]] Result<CallState> LoadCallOf(const SessionView& log, const Event& event);

// What the job `job_id` is confined by. Absent unless it is running.
[[nodiscard]] Result<std::optional<Confinement>> LoadJobConfinement(const SessionView& log,
                                                                    std::string_view job_id);

// The start of a run, with little decoded, since a session may have hundreds open.
struct RunAddress {
  std::string call_id;
  std::string engine;
  RunKind kind = RunKind::kCall;
  std::int64_t seq = 0;
};
[[nodiscard]] Result<std::vector<RunAddress>> ListOpenRuns(const SessionView& log);

}  // namespace paddock
