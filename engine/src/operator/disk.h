// What sessions take of the disk, and giving some of it back.
#pragma once

#include <string>
#include <vector>

#include <paddock/operator.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Operator::Usage.
[[nodiscard]] Result<std::vector<SessionUsage>> MeasureSessions(const Log& log,
                                                                const Settings& settings,
                                                                const Labels& labels,
                                                                const std::string& session);

// Removes a session's scratch directory, which its next call makes again. Returns the bytes that it
// took.
[[nodiscard]] Result<std::int64_t> ClearScratchOf(Log& log, const Settings& settings,
                                                  const std::string& session, const Actor& by,
                                                  bool dry_run);

}  // namespace paddock
