// Moves the log of a state directory to a server. At no moment do both take writes, or a call could
// run once in each.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "events/src/base/paths.h"
#include "events/src/log/store.h"

namespace paddock {

struct LogSize {
  std::int64_t sessions = 0;
  std::int64_t events = 0;  // With those of the store's own chain.
};

struct CopyOptions {
  // Runs with the source's writers held up, just before it is sealed. An error calls the move off.
  std::function<Status(const Snapshot&)> may_seal;
  // The type and data of the event that the target's own chain gains as it is opened.
  std::string last_type;
  std::string last_data;
  std::function<void(std::int64_t done, std::int64_t total)> progress;  // In events.
};

// Closes the target, seals the source, copies, and opens the target. Wherever it stops, the same
// call goes on from there. A target that holds another log is kAlreadyExists.
[[nodiscard]] Result<LogSize> CopyLogToServer(const fs::path& directory, const std::string& url,
                                              const CopyOptions& options);

}  // namespace paddock
