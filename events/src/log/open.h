// Chooses the store. Nothing above events/ knows which one it has.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include <paddock/diagnostics.h>

#include "events/src/base/paths.h"
#include "events/src/log/store.h"

namespace paddock {

struct StoreOptions {
  bool create = true;  // Without it a missing log reads as empty, and takes no writes.
  bool read_only = false;
  LogSink log;
  std::string url;  // Of a PostgreSQL database, for a log that is not in the directory.
  std::chrono::milliseconds lease{15'000};
  // Tags that most uses of a session look up, so that a server is asked for them early.
  Tags usual_tags;
};

// The store at the URL, or else of the state directory. A newer or foreign log is refused
// untouched.
[[nodiscard]] Result<std::unique_ptr<Store>> OpenStore(const fs::path& directory,
                                                       const StoreOptions& options = {});

}  // namespace paddock
