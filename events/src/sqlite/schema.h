// Holds a log to the tables, indexes, triggers and view that the migrations make.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/src/sqlite/connection.h"

namespace paddock::sqlite {

// Store::CheckStorage. An operator's own tables, indexes and views are no fault.
[[nodiscard]] Result<std::vector<std::string>> FindStorageFaults(Connection& connection,
                                                                 std::string_view file);

// Makes everything again but the tables that hold facts, and removes foreign triggers.
[[nodiscard]] Status RestoreSchema(Connection& connection, std::string_view file);

}  // namespace paddock::sqlite
