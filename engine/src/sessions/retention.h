// Erasing sessions.
#pragma once

#include <cstdint>
#include <string>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Removes what this state directory has of deleted sessions: scratch and kept contents. A directory
// that will not go does not keep the rest from going.
[[nodiscard]] Status RemoveFilesOf(const Settings& settings,
                                   const std::vector<record::StoreDeleted>& deletions);

// Each is the Audit method of the same meaning.
[[nodiscard]] Result<Erased> EraseSession(Log& log, const Settings& settings,
                                          const std::string& session, const Actor& by,
                                          const Progress& progress);
[[nodiscard]] Result<Erased> EraseIdleSessions(Log& log, const Settings& settings,
                                               std::int64_t before, const Actor& by,
                                               const Progress& progress);

}  // namespace paddock
