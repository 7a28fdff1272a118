// The paths in a request for more access, which need not exist yet.
#pragma once

#include <vector>

#include <paddock/result.h>

#include "events/src/base/paths.h"

namespace paddock {

struct RequestedPath {
  fs::path existing;  // The deepest part that exists, free of links.
  fs::path missing;   // That with the next name. Empty if all of it exists.
};

// `path` is absolute. Looks at the disk.
RequestedPath ResolveRequested(const fs::path& path);

// Makes those of the approved directories that are still missing. Fails with kRootChanged if a
// path has come to lead elsewhere, or with kIoError.
[[nodiscard]] Status MakeApprovedDirectories(const std::vector<fs::path>& directories);

}  // namespace paddock
