#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "approval/src/asks/asks.h"

namespace paddock {

// How far one call has come, by the log.
struct CallState {
  std::int64_t call_seq = -1;  // -1: it is not logged.
  std::string digest;
  std::optional<AskState> ask;
  std::int64_t start_seq = -1;           // -1: it has not started.
  std::string engine;                    // The one that started it.
  std::optional<std::string> cancelled;  // Why.
  std::optional<Event> result;

  bool operator==(const CallState&) const = default;
};

[[nodiscard]] Result<CallState> FoldCall(const SessionView& log, std::string_view call_id);

}  // namespace paddock
