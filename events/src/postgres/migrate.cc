#include "events/src/postgres/migrate.h"

#include "events/src/base/fail.h"
#include "events/src/postgres/server.h"

namespace paddock::postgres {
namespace {

Result<ResultRows> AskOnce(ServerConnection& connection, const SqlStatement& statement) {
  const TripResults results = TRY(connection.Run({&statement, 1}, kStatementLimit));
  return results.front();
}

Error AdviseOnRights(Error error, const ServerConnection& connection, std::string_view way) {
  if (connection.failure_state() == "42501") error.message += Cat("; ", way);
  return error;
}

}  // namespace

Result<LogIdentity> IdentifyLog(ServerConnection& connection, std::string_view shown,
                                std::int64_t newest) {
  const ResultRows server = TRY(AskOnce(
      connection,
      {"SELECT current_setting('server_version_num'), current_setting('server_encoding'), count(*),"
       " count(*) FILTER (WHERE relname = 'log' AND EXISTS (SELECT FROM pg_catalog.pg_attribute"
       "  WHERE attrelid = c.oid AND attname = 'only_row'))"
       " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
       " WHERE nspname = 'paddock'"}));
  if (server.Integer(0, 0) < 140'000) {
    return Fail(Code::kUnsupportedVersion, "the server of ", shown, " is PostgreSQL ",
                server.Integer(0, 0) / 10'000, "; a log needs 14 or later");
  }
  if (server.Text(0, 1) != "UTF8" && server.Text(0, 1) != "SQL_ASCII") {
    return Fail(Code::kStorage, "the database ", shown, " has the encoding ", server.Text(0, 1),
                ", which cannot hold all text; create one with ENCODING 'UTF8'");
  }
  if (server.Integer(0, 2) == 0) return LogIdentity();
  const auto foreign = Fail(Code::kCorruptLog, "the schema \"paddock\" of ", shown,
                            " holds tables that are not a Paddock log; choose another database");
  if (server.Integer(0, 3) == 0) return foreign;

  const ResultRows log =
      TRY(AskOnce(connection, {"SELECT version, id FROM paddock.log"}).map_error([&](Error error) {
        return AdviseOnRights(std::move(error), connection,
                              "the schema's owner can allow a role with paddock.grant_engine or "
                              "paddock.grant_auditor");
      }));
  LogIdentity identity{log.Integer(0, 0), std::string(log.Text(0, 1))};
  if (identity.version < 1 || identity.id.empty()) return foreign;
  if (identity.version > newest) {
    return Fail(Code::kUnsupportedVersion, "the log ", shown, " has format version ",
                identity.version, " and this Paddock reads up to ", newest, "; upgrade Paddock");
  }
  return identity;
}

Result<LogIdentity> MigrateLog(ServerConnection& connection, std::string_view shown,
                               std::span<const std::string_view> scripts) {
  constexpr Millis kWaitForAnother{65'000};
  const std::int64_t newest = std::ssize(scripts);
  LogIdentity identity = TRY(IdentifyLog(connection, shown, newest));
  if (identity.version == newest) return identity;

  // The key spells "paddock".
  TRY(
      connection.Script("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s';"
                        "SET LOCAL idle_in_transaction_session_timeout = '10s';"
                        "SELECT pg_advisory_xact_lock(31632341581785963)",
                        kWaitForAnother));
  identity = TRY(IdentifyLog(connection, shown, newest));  // Another may have won.
  // IF NOT EXISTS would need the right to create schemas even where there is one.
  std::string script =
      "DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'paddock')"
      " THEN CREATE SCHEMA paddock; END IF; END $$;";
  for (const std::string_view step : scripts.subspan(identity.version)) script += step;
  script += Cat("UPDATE paddock.log SET version = ", newest, "; COMMIT");
  const bool is_new = identity.version == 0;
  TRY(connection
          .Script(identity.version == newest ? "COMMIT" : script,
                  is_new ? kWaitForAnother : kUpkeepLimit)
          .map_error([&](Error error) {
            return AdviseOnRights(std::move(error), connection,
                                  "the log has to be made or upgraded, so open it once as the "
                                  "database's owner");
          }));
  return IdentifyLog(connection, shown, newest);
}

}  // namespace paddock::postgres
