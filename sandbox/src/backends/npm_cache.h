// npm has one cache and must be able to write to it, so a session's starts empty. Packages in the
// user's own cache are lent to it.
#pragma once

#include <string>
#include <vector>

#include <paddock/confinement.h>

#include "sandbox/src/backends/environment.h"

namespace paddock {

// If `argv` mentions npm, links the packages that a lock file wants into the session's cache. The
// lock files are those of the workspace, of `workdir` and of any directory that `argv` names.
// npm checks each package's digest, and fetches whatever could not be lent.
void LendNpmPackages(const std::vector<std::string>& argv, const fs::path& workdir,
                     const Confinement& confinement, const Environment& passed);

}  // namespace paddock
