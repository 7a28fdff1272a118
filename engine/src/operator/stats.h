#pragma once

#include <paddock/operator.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Operator::Statistics.
[[nodiscard]] Result<Stats> GatherStats(const Log& log, const Settings& settings);

// What this user may still write where `path` is, or would be made.
std::int64_t FreeBytesAt(const fs::path& path);

}  // namespace paddock
