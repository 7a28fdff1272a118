#pragma once

#include "events/src/log/open.h"

namespace paddock {

// The log in the database that `options.url` names.
[[nodiscard]] Result<std::unique_ptr<Store>> OpenPostgresStore(const StoreOptions& options);

}  // namespace paddock
