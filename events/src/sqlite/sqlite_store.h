#pragma once

#include <memory>

#include <paddock/diagnostics.h>

#include "events/src/base/paths.h"
#include "events/src/log/store.h"

namespace paddock {

struct StoreOptions {
  bool create = true;  // Without it a missing log reads as empty, and takes no writes.
  bool read_only = false;
  LogSink log;
};

// The store in `directory`/log.db. A newer or foreign file is refused untouched.
[[nodiscard]] Result<std::unique_ptr<Store>> OpenSqliteStore(const fs::path& directory,
                                                             const StoreOptions& options = {});

}  // namespace paddock
