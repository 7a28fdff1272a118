// Changes the file at a Location, through its descriptors alone. Each function returns an errno, or
// 0 once the change is on disk. A failure leaves the old file whole, and nothing new.
#pragma once

#include <string_view>

#include "sandbox/src/policy/location.h"

namespace paddock {

// Atomically puts a new file there, with the old one's mode and as much of its owner and extended
// attributes as this process may set. Other hard links keep the old content. Makes missing parents.
// Falls back on OverwriteFile if the file may be written but its name cannot be replaced.
[[nodiscard]] int ReplaceFile(const Location& place, std::string_view bytes);

// Writes into the existing file. Not atomic: a reader or a crash may see a part of the change.
[[nodiscard]] int OverwriteFile(const Location& place, std::string_view bytes);

[[nodiscard]] int RemoveFile(const Location& place);

}  // namespace paddock
