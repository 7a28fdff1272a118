#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

// The stretch of the log within which denials, rejections and refusals count. It starts at the
// host's last turn/start or the last switch. A session with no turn/start looks back ten minutes.
struct Turn {
  std::int64_t first_seq = 0;
  std::int64_t first_time = 0;

  bool Holds(std::int64_t seq, std::int64_t time) const {
    return seq >= first_seq && time >= first_time;
  }
};

[[nodiscard]] Result<Turn> LoadTurn(const SessionView& log, const SessionPolicy& session);

// Up to `limit` of the events in `turn` that have `tag`, newest first. Turn{} is the whole log.
[[nodiscard]] Result<std::vector<Event>> Recent(const SessionView& log, const Turn& turn,
                                                std::string_view tag, std::int64_t limit);

}  // namespace paddock
