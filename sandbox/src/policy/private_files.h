#pragma once

#include <vector>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

// The files and directories in `directory` that not every user may read. Follows no link.
std::vector<fs::path> FindPrivateFiles(const fs::path& directory);

// Those of the host's /etc, if an isolated confinement would show them. Thread-safe. The list is at
// most a few seconds old, since making it takes as long as a whole call.
std::vector<fs::path> PrivateSettings(const Confinement& confinement);

}  // namespace paddock
