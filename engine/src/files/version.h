// The digest of a FileVersion. It is chained over blocks, so that a file need not be in memory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "events/src/base/fd.h"

namespace paddock {

std::string DigestOfContent(std::string_view bytes);

// Absent for a file that cannot be read, or is too large to edit. Leaves the offset as it is.
std::optional<std::string> DigestOfFile(const Fd& file);

}  // namespace paddock
