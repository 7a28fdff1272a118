// A session's way out of a store, and into one.
#pragma once

#include <string>
#include <string_view>

#include <paddock/audit.h>

#include "engine/src/config/config.h"
#include "engine/src/runtime/log.h"

namespace paddock {

// Each is the Audit method of the same meaning.
[[nodiscard]] Status ExportSession(const Log& log, const std::string& session,
                                   const Progress& progress, const Sink<std::string_view>& sink);
// Of the new session, only the id is filled in.
[[nodiscard]] Result<Imported> ImportSession(Log& log, LogContent content, int fd,
                                             const ImportOptions& options,
                                             const Progress& progress);

}  // namespace paddock
