// Alone in its file, so that a test can link a store of its own in its place.
#include "events/src/sqlite/sqlite_store.h"

namespace paddock {

Result<std::unique_ptr<Store>> OpenStore(const fs::path& directory, const StoreOptions& options) {
  return OpenSqliteStore(directory, options);
}

}  // namespace paddock
