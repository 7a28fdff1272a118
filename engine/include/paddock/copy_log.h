// Moving a log from SQLite to PostgreSQL. docs/fleet.md is the guide.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <paddock/audit.h>

namespace paddock {

struct CopyLogOptions {
  std::filesystem::path home;  // The state directory that has the log.
  std::string to;              // The URL of an empty database, with a role that may create tables.
  std::string machine;         // Where the sessions' files are. Empty: the host's name.
  std::string by;
  Progress progress;  // In events.
};

struct CopiedLog {
  std::int64_t sessions = 0;
  std::int64_t events = 0;  // With those of the store's own chain.
};

// Copies the whole log, and leaves the source for reading only. At no moment do both take writes.
// Blocks. After a failure or a crash the same call goes on, and after a success it changes nothing.
// Fails with kSessionLocked while a call runs, and with kAlreadyExists if the target holds another
// log or the source has moved elsewhere.
[[nodiscard]] Result<CopiedLog> CopyLog(const CopyLogOptions& options);

}  // namespace paddock
