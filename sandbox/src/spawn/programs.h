// Finds the programs that run outside the confinement, where no confined command could plant one.
#pragma once

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

// `name` as a path if it holds a slash, else the first program of that name in the system's own
// directories; PATH is not consulted. Fails with kSandboxUnavailable if it is missing or not
// executable, or if `confinement` is a confined mode that could replace it.
[[nodiscard]] Result<fs::path> FindProgram(const fs::path& name,
                                           const Confinement& confinement = {});

}  // namespace paddock
