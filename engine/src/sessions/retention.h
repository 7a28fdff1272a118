// Erasing sessions.
#pragma once

#include <cstdint>
#include <string>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"

namespace paddock {

// Each is the Audit method of the same meaning.
[[nodiscard]] Result<Erased> EraseSession(Log& log, const fs::path& scratch_root,
                                          const std::string& session, const Actor& by,
                                          const Progress& progress);
[[nodiscard]] Result<Erased> EraseIdleSessions(Log& log, const fs::path& scratch_root,
                                               std::int64_t before, const Actor& by,
                                               const Progress& progress);

}  // namespace paddock
