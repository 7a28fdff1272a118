// Telling a Paddock log from other tables, and bringing it up to date.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "events/src/postgres/connection.h"

namespace paddock::postgres {

struct LogIdentity {
  std::int64_t version = 0;  // 0: the database has no log.
  std::string id;
};

// Only reads. A foreign schema is kCorruptLog, and a version beyond `newest` kUnsupportedVersion.
[[nodiscard]] Result<LogIdentity> IdentifyLog(ServerConnection& connection, std::string_view shown,
                                              std::int64_t newest);

// Runs those of `scripts` that the database has not had, all or none, and refuses what IdentifyLog
// refuses. Any number of processes may do so at once. `scripts` are as PostgresMigrations has them.
[[nodiscard]] Result<LogIdentity> MigrateLog(ServerConnection& connection, std::string_view shown,
                                             std::span<const std::string_view> scripts);

}  // namespace paddock::postgres
