#pragma once

#include <paddock/result.h>

#include "events/src/base/paths.h"

namespace paddock {

// Removes what a command left at `path`, however deep it goes and whatever permissions it has.
// Follows no link at or beneath `path`, and enters no other filesystem. A missing path is fine.
// Fails with kStorage.
[[nodiscard]] Status RemoveTree(const fs::path& path);

}  // namespace paddock
