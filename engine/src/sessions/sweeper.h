// With a log on a server, a session may be deleted from a machine that does not have its files.
#pragma once

#include <memory>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Follows the log's deletions, on a thread of its own, and removes what this state directory has of
// each. It stops when the result is destroyed.
[[nodiscard]] std::shared_ptr<void> StartSweeper(const Log& log, const Settings& settings);

}  // namespace paddock
