// Giving a tenant a new place.
#pragma once

#include <functional>
#include <string>

#include "engine/src/runtime/log.h"
#include "engine/src/sessions/switches.h"

namespace paddock {

// Checks `options`, on the disk if they name this machine, and gives the change to make in the
// tenant and in each of its descendants. `close_orphans` ends what a lost engine left in a session.
[[nodiscard]] Result<Switch> PrepareMove(const Log& log, const Settings& settings,
                                         const std::string& tenant, const MoveOptions& options,
                                         std::function<Status(Transaction&)> close_orphans);

}  // namespace paddock
