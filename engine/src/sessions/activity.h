// When each session was last in use. An event's time is only what some process's clock said, so it
// is checked against the order of the commits, which no clock can upset.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "events/src/log/store.h"

namespace paddock {

struct Activity {
  std::int64_t claimed = 0;  // The latest time that its own events give.
  // It was not used after this time. An event whose clock had gone back happened no later than the
  // next one, in any session, whose clock had not. Absent if there is none yet, or if `claimed` is
  // in the future.
  std::optional<std::int64_t> latest;
};

struct LogActivity {
  std::map<std::string, Activity, std::less<>> sessions;
  std::int64_t newest = 0;  // The latest time that this store has logged, bar those in the future.
};

// Reads the time of every event. An import goes by its own times alone, and dates nothing else.
[[nodiscard]] Result<LogActivity> DateSessions(const Snapshot& snapshot);

}  // namespace paddock
