// Gives a fork the files that its source had.
#pragma once

#include <optional>
#include <vector>

#include "engine/src/files/disk_usage.h"
#include "engine/src/sessions/changes.h"

namespace paddock {

// Fills the directory `workspace` as the workspace of `source` was at the event `at`, and returns
// the paths that it could not bring. Does nothing, and returns nothing, unless it is empty. Blocks.
[[nodiscard]] Result<std::optional<std::vector<fs::path>>> FillWorkspace(
    const HistoryServices& services, const SessionPolicy& source, std::int64_t at,
    const fs::path& workspace, DiskRoom room);

}  // namespace paddock
