// For a command that goes on until it is interrupted.
#pragma once

#include <chrono>
#include <functional>

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

// Calls `look` now and after each `interval`, with an engine that only reads, until a signal asks
// the program to stop or nobody reads its output. `look` is told whether it is the first time.
[[nodiscard]] Result<int> PollUntilStopped(
    const Invocation& invocation, std::chrono::milliseconds interval,
    const std::function<Status(const Engine&, bool first)>& look);

// A session or a label that was there at first may be deleted later, and then has no rows.
template <typename Row>
[[nodiscard]] Result<std::vector<Row>> RowsOrNone(Result<std::vector<Row>> rows, bool first) {
  if (!rows && !first && rows.error().code == Code::kNotFound) return {};
  return rows;
}

}  // namespace paddock::cli
