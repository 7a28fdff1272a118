// Erasing sessions.
#pragma once

#include <cstdint>
#include <string>

#include <paddock/operator.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Removes what this state directory has of deleted sessions: scratch and kept contents. A directory
// that will not go does not keep the rest from going.
[[nodiscard]] Status RemoveFilesOf(const Settings& settings,
                                   const std::vector<record::StoreDeleted>& deletions);

// Where a scratch directory lies while it is being cleared, and after a crash meanwhile.
inline fs::path ScratchBeingCleared(const fs::path& scratch) { return Cat(scratch, "-cleared"); }

struct ErasedTrees {
  Erased erased;
  std::vector<SessionFailure> failed;
  Status remains;  // Of the removal of their files and text.
};

// Erases each of `sessions` with its descendants, and goes on after a failure.
ErasedTrees EraseTrees(Log& log, const Settings& settings, std::vector<std::string> sessions,
                       const Actor& by, const Progress& progress);

// Each is the Audit method of the same meaning.
[[nodiscard]] Result<Erased> EraseSession(Log& log, const Settings& settings,
                                          const std::string& session, const Actor& by,
                                          const Progress& progress);
[[nodiscard]] Result<Erased> EraseIdleSessions(Log& log, const Settings& settings,
                                               std::int64_t before, const Actor& by,
                                               const Progress& progress);

}  // namespace paddock
