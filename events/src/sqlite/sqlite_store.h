#pragma once

#include "events/src/log/open.h"

namespace paddock {

// The store in `directory`/log.db.
[[nodiscard]] Result<std::unique_ptr<Store>> OpenSqliteStore(const fs::path& directory,
                                                             const StoreOptions& options = {});

}  // namespace paddock
