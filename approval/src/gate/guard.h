// Files that should be changed through their source and not by hand.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "events/src/base/paths.h"

namespace paddock {

// Why the absolute path `target` must not be changed and what to do instead, or nothing if it
// may be. The path counts both as written and as resolved. `patterns` are globs relative to the
// workspace. Reads the start of a regular file in the workspace, bar those of the `state`
// directory. A target that does not exist and has wildcards stands for what they match, and
// "dir/**" for the paths in that directory.
std::optional<std::string> GuardReason(const fs::path& target, const fs::path& workspace,
                                       const std::vector<std::string>& patterns,
                                       const fs::path& state);

}  // namespace paddock
