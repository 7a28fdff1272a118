// Alone in its file, so that a test can link a store of its own in its place.
#include "events/src/postgres/postgres_store.h"
#include "events/src/sqlite/sqlite_store.h"

namespace paddock {

Result<std::unique_ptr<Store>> OpenStore(const fs::path& directory, const StoreOptions& options) {
  return options.url.empty() ? OpenSqliteStore(directory, options) : OpenPostgresStore(options);
}

}  // namespace paddock
