#pragma once

#include <string>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"

namespace paddock {

// Audit::Reindex.
[[nodiscard]] Result<std::vector<std::string>> Reindex(Log& log, const Progress& progress);

}  // namespace paddock
