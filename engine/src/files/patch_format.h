// The "*** Begin Patch" format, which docs/files.md describes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/files/files.h"

namespace paddock {

inline constexpr std::size_t kMaxPatchBytes = std::size_t{4} << 20U;
inline constexpr std::size_t kMaxPatchFiles = 100;
inline constexpr std::size_t kMaxPatchHunks = 1000;

// The paths are as written. Fails with kInvalidArguments, naming the line, or with kLimitReached.
[[nodiscard]] Result<FileChanges> ParsePatch(std::string_view patch);

// Makes the paths absolute.
void AnchorPaths(FileChanges& changes, const fs::path& workspace, const fs::path& home = {});

// Every path that ParsePatch would give, in order. It also serves for a patch that is malformed, or
// has been masked.
std::vector<std::string> PathsInPatch(std::string_view patch);

}  // namespace paddock
