// Telling a Paddock log from another file, and bringing it up to date.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "events/src/sqlite/connection.h"

namespace paddock::sqlite {

// The format version of the log, where 0 is an empty file. Only reads. A foreign file is
// kCorruptLog, and a version beyond `newest` kUnsupportedVersion.
[[nodiscard]] Result<std::int64_t> FormatVersion(Connection& connection, std::string_view file,
                                                 std::int64_t newest);

// Makes an empty file a log of the first version, and refuses what FormatVersion refuses. `scripts`
// are as Migrations gives them.
[[nodiscard]] Status Initialise(Connection& connection, std::string_view file,
                                std::span<const std::string_view> scripts);

// Runs those of `scripts` that the log has not had, within the caller's write transaction.
[[nodiscard]] Status Migrate(Connection& connection, std::string_view file,
                             std::span<const std::string_view> scripts);

}  // namespace paddock::sqlite
