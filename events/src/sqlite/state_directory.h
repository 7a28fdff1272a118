#pragma once

#include <paddock/result.h>

#include "events/src/base/paths.h"

namespace paddock::sqlite {

// Makes an empty `file` and its directory, for their owner alone, unless they exist.
[[nodiscard]] Status CreateLogFile(const fs::path& file);

// Whether `file` exists. Fails if it is something that SQLite would misread or corrupt.
[[nodiscard]] Result<bool> InspectLogFile(const fs::path& file);

}  // namespace paddock::sqlite
