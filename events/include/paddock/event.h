#pragma once

#include <cstdint>
#include <string>

namespace paddock {

// One entry of a session's log. docs/log-format.md lists the types and defines the hash.
struct Event {
  std::int64_t seq = 0;   // From 0, without gaps.
  std::int64_t time = 0;  // Milliseconds since the epoch, like every time in Paddock.
  std::string type;
  std::string data;  // A JSON object: compact, with sorted keys.
  std::string hash;  // Chains the event to the one before it.

  bool operator==(const Event&) const = default;
};

}  // namespace paddock
