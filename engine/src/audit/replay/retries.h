// Finds the denial that a call tries to get past.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "engine/src/model/call_state.h"
#include "engine/src/model/tool_traits.h"

namespace paddock {

// A retry was sent after a denied call had ended. It either repeats that call's command or change,
// or asks for a path or host that it was denied.
class Retries {
 public:
  // Takes each call as it closes, at the event `end`. Returns the seq of the call that it retries.
  std::optional<std::int64_t> Add(const CallState& call, const ToolTraits& traits,
                                  std::int64_t end);

 private:
  struct DeniedCall {
    std::int64_t seq = 0;
    std::int64_t end = 0;
  };
  std::optional<std::int64_t> Find(const CallState& call, const ToolTraits& traits);
  std::optional<std::int64_t> Before(const CallState& call, const std::string& key) const;

  // The latest, by a digest of what it ran and by each thing that it was denied.
  std::map<std::string, DeniedCall> denied_;
};

}  // namespace paddock
