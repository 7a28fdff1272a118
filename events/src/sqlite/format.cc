#include "events/src/sqlite/format.h"

#include <sqlite3.h>

#include <thread>

#include "events/src/base/fail.h"

namespace paddock::sqlite {
namespace {

constexpr std::int64_t kApplicationId = 0x50444b31;  // "PDK1"

// Both settings live in the file's header, and neither can be made within a transaction.
void PrepareEmptyFile(Connection& connection) {
  // SQLite does not wait for this lock, since two processes that both did would deadlock.
  for (int attempt = 1;; ++attempt) {
    try {
      connection.Script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
      return;
    } catch (const SQLite::Exception& error) {
      if (error.getErrorCode() != SQLITE_BUSY || attempt == 10'000) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

void RunScripts(Connection& connection, std::span<const std::string_view> scripts,
                std::int64_t from) {
  if (from >= std::ssize(scripts)) return;
  for (const std::string_view script : scripts.subspan(from))
    connection.Script(std::string(script));
  connection.Script(
      Cat("PRAGMA application_id = ", kApplicationId, "; PRAGMA user_version = ", scripts.size()));
}

}  // namespace

Result<std::int64_t> FormatVersion(Connection& connection, std::string_view file,
                                   std::int64_t newest) {
  // While this statement is open the others read the same state.
  Rows tables = connection.Select("SELECT count(*) FROM sqlite_schema");
  const bool empty = tables.Next() && tables.Integer(0) == 0;
  const std::int64_t application = connection.Integer("PRAGMA application_id");
  const std::int64_t version = connection.Integer("PRAGMA user_version");
  if (empty && application == 0 && version == 0) return 0;
  if (application != kApplicationId || version < 1) {
    return Fail(Code::kCorruptLog, file,
                " is another program's database, not a Paddock log; move it away or choose "
                "another state directory");
  }
  if (version > newest) {
    return Fail(Code::kUnsupportedVersion, "the log ", file, " has format version ", version,
                " and this Paddock reads up to ", newest, "; upgrade Paddock");
  }
  return version;
}

Status Initialise(Connection& connection, std::string_view file,
                  std::span<const std::string_view> scripts) {
  Status status = Guarded(file, [&]() -> Status {
    std::int64_t version = TRY(FormatVersion(connection, file, std::ssize(scripts)));
    if (version > 0) return {};
    PrepareEmptyFile(connection);
    connection.Run("BEGIN IMMEDIATE");
    version = TRY(FormatVersion(connection, file, std::ssize(scripts)));  // Another may have won.
    RunScripts(connection, scripts.first(1), version);
    connection.Run("COMMIT");
    return {};
  });
  connection.Rollback();
  return status;
}

Status Migrate(Connection& connection, std::string_view file,
               std::span<const std::string_view> scripts) {
  return Guarded(file, [&]() -> Status {
    const std::int64_t version = TRY(FormatVersion(connection, file, std::ssize(scripts)));
    RunScripts(connection, scripts, version);
    return {};
  });
}

}  // namespace paddock::sqlite
