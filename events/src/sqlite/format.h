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

// Runs those of `scripts` (see Migrations) that the log has not had, in one transaction, so that
// an interrupted or a second, racing run finds it either untouched or done.
[[nodiscard]] Status Migrate(Connection& connection, std::string_view file,
                             std::span<const std::string_view> scripts);

}  // namespace paddock::sqlite
