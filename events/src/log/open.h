// Chooses the store. Nothing above events/ knows which one it has.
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

// The store of the state directory. A newer or foreign log is refused untouched.
[[nodiscard]] Result<std::unique_ptr<Store>> OpenStore(const fs::path& directory,
                                                       const StoreOptions& options = {});

}  // namespace paddock
