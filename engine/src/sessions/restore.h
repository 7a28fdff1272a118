// Putting a workspace back. A restore is planned, logged, carried out and logged again. Its plan
// comes from the log and the disk alone, so whoever finds it unfinished plans again and goes on.
#pragma once

#include <string>

#include "engine/src/files/disk_usage.h"
#include "engine/src/sessions/changes.h"

namespace paddock {

// Both block. The session's orphans should have been closed.

// Session::Restore.
[[nodiscard]] Result<Restoration> RestoreWorkspace(const HistoryServices& services,
                                                   const std::string& session,
                                                   const RestoreOptions& options,
                                                   const DiskRoom& room);

// Finishes a restore that nobody is working on, if there is one. Returns false if somebody is.
[[nodiscard]] Result<bool> FinishRestore(const HistoryServices& services,
                                         const std::string& session);

}  // namespace paddock
