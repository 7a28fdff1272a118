// Work on the log as a whole. Each is the method of Store that it is named after.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "events/src/log/store.h"
#include "events/src/postgres/server.h"

namespace paddock::postgres {

[[nodiscard]] Result<Remains> PurgeTables(LogServer& server);
[[nodiscard]] Result<std::int64_t> CompactTables(LogServer& server);
[[nodiscard]] Result<std::vector<std::string>> CheckTables(LogServer& server);
[[nodiscard]] Result<bool> RepairTables(LogServer& server);

}  // namespace paddock::postgres
