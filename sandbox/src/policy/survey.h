// The looks at the disk that are taken once, when a root is chosen.
#pragma once

#include <vector>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

// Where git keeps the data of a `workspace` that is a linked worktree or a submodule, provided that
// the data name the workspace back. Else empty.
fs::path SeparateGitDirectory(const fs::path& workspace);

// Where the absolute `path` leads, followed by every link that is passed on the way. Whoever can
// replace one of those can redirect it.
std::vector<fs::path> TargetAndLinks(const fs::path& path);

// `confinement` with its protected and hidden paths resolved, as they will be when a call starts.
Confinement WithLinksFollowed(Confinement confinement);

// The resolved `path` if it exists, and else its nearest directory that does.
fs::path NearestExisting(const fs::path& path);

}  // namespace paddock
