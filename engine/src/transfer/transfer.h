// A session's way out of a store, and into one.
#pragma once

#include <string>
#include <string_view>

#include <paddock/audit.h>

#include "engine/src/config/config.h"
#include "engine/src/runtime/log.h"
#include "engine/src/transfer/line_reader.h"
#include "events/src/base/ed25519.h"

namespace paddock {

// What a blocking descriptor gives. `progress` must outlive it.
ByteSource BytesOfFile(int fd, const Progress& progress);

// Each is the Audit method of the same meaning.
[[nodiscard]] Status ExportSession(const Log& log, const std::string& session,
                                   const Progress& progress, const Sink<std::string_view>& sink,
                                   const Ed25519Key* key = nullptr);
// Of the new session, only the id is filled in.
[[nodiscard]] Result<Imported> ImportSession(Log& log, LogContent content, int fd,
                                             const ImportOptions& options,
                                             const Progress& progress);

}  // namespace paddock
