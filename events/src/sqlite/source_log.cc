#include "events/src/sqlite/source_log.h"

#include <sqlite3.h>

#include "events/src/base/fail.h"
#include "events/src/sqlite/format.h"
#include "events/src/sqlite/state_directory.h"
#include "events/src/sqlite/tables.h"
#include "migrations/src/migrations.h"

namespace paddock::sqlite {

Result<SourceLog> SourceLog::Open(const fs::path& directory) {
  SourceLog log;
  log.directory_ = directory;
  log.file_ = directory / "log.db";
  const auto none = Fail(Code::kNotFound, "there is no log in ", directory, "; check --home");
  const bool exists = TRY(InspectLogFile(log.file_));
  if (!exists) return none;
  TRY(Guarded(log.file_, [&]() -> Status {
    log.connection_ = std::make_unique<Connection>(log.file_, SQLITE_OPEN_READWRITE);
    // Only a store's own connection knows how to checkpoint safely.
    log.connection_->Script("PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0");
    const std::int64_t version =
        TRY(FormatVersion(*log.connection_, log.file_, std::ssize(Migrations())));
    return version > 0 ? Status() : none;
  }));
  return log;
}

Result<std::string> SourceLog::Salt() {
  return Guarded(file_, [&]() -> Result<std::string> {
    Rows row = connection_->Select("SELECT value FROM secrets WHERE name = 'salt'");
    if (row.Next()) return std::string(row.Text(0));
    return Fail(Code::kCorruptLog, "the log ", file_,
                " has lost its salt; restore it from a backup");
  });
}

Result<std::optional<LogSeal>> SourceLog::ReadSeal() {
  return Guarded(file_, [&]() -> Result<std::optional<LogSeal>> {
    Rows row = connection_->Select(
        "SELECT id.value, url.value, token.value FROM secrets id, secrets url, secrets token "
        "WHERE id.name = 'seal_id' AND url.name = 'seal_url' AND token.name = 'seal_token'");
    if (!row.Next()) return std::nullopt;
    return LogSeal{std::string(row.Text(0)), std::string(row.Text(1)), std::string(row.Text(2))};
  });
}

Status SourceLog::Check(const std::function<Status(const Snapshot&)>& check) {
  const Presence presence = Presence::Observe(directory_ / "engines.lock");
  return check(Tables(*connection_, file_, presence));
}

Status SourceLog::Inspect(const std::function<Status(const Snapshot&)>& check) {
  Status status = Guarded(file_, [&] {
    connection_->Run("BEGIN");
    return Check(check);
  });
  connection_->Rollback();
  return status;
}

Result<LogSeal> SourceLog::Seal(const LogSeal& seal,
                                const std::function<Status(const Snapshot&)>& check) {
  Result<LogSeal> made = Guarded(file_, [&]() -> Result<LogSeal> {
    connection_->Run("BEGIN IMMEDIATE");
    const std::optional<LogSeal> earlier = TRY(ReadSeal());
    if (earlier) return *earlier;
    TRY(Check(check));
    connection_->Run(
        "INSERT INTO secrets VALUES ('seal_id', ?), ('seal_url', ?), ('seal_token', ?)",
        seal.target_id, seal.target_shown, seal.token);
    connection_->Script(std::string(SealScript()));
    connection_->Run("COMMIT");
    return seal;
  });
  connection_->Rollback();
  return made;
}

Result<LogSize> SourceLog::Measure() {
  return Guarded(file_, [&]() -> Result<LogSize> {
    return LogSize{connection_->Integer("SELECT count(name) - 1 FROM sessions"),
                   connection_->Integer("SELECT count(*) FROM sessions CROSS JOIN events "
                                        "ON session = id WHERE name IS NOT NULL")};
  });
}

Status SourceLog::Scan(std::string_view sql, std::int64_t from, const RowVisitor& visit) {
  return Guarded(file_, [&]() -> Status {
    for (Rows rows = connection_->Select(sql, from); rows.Next();) TRY(visit(rows));
    return {};
  });
}

Status SourceLog::ScanSessions(std::int64_t after_id, const RowVisitor& visit) {
  return Scan(
      "SELECT id, name, state FROM sessions NOT INDEXED "
      "WHERE id > ? AND name IS NOT NULL ORDER BY id",
      after_id, visit);
}

Status SourceLog::ScanEvents(std::int64_t after_position, const RowVisitor& visit) {
  return Scan(
      "SELECT position, session, seq, time, type, data, hash FROM events NOT INDEXED "
      "CROSS JOIN sessions ON id = session WHERE position > ? AND name IS NOT NULL "
      "ORDER BY position",
      after_position, visit);
}

Status SourceLog::ScanTags(std::int64_t from_session, const RowVisitor& visit) {
  return Scan(
      "SELECT session, tag, seq FROM tags CROSS JOIN sessions ON id = session "
      "WHERE session >= ? AND name IS NOT NULL ORDER BY session",
      from_session, visit);
}

}  // namespace paddock::sqlite
