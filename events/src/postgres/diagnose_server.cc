#include "events/src/log/diagnose_server.h"

#include "events/src/base/fail.h"
#include "events/src/postgres/migrate.h"
#include "events/src/postgres/server.h"
#include "migrations/src/migrations.h"

namespace paddock {
namespace postgres {
namespace {

class ServerExamination {
 public:
  ServerExamination(ServerConnection& connection, const std::string& shown)
      : connection_(connection), shown_(shown) {}

  Result<ServerDiagnosis> Run() {
    log_ = TRY(IdentifyLog(connection_, shown_, std::ssize(PostgresMigrations())));
    TRY(CheckServer());
    TRY(CheckDurability());
    TRY(CheckReplicas());
    TRY(CheckRole());
    TRY(CheckLogin());
    return diagnosis_;
  }

 private:
  Result<ResultRows> Ask(std::string sql) {
    const SqlStatement statement{std::move(sql)};
    const TripResults results = TRY(connection_.Run({&statement, 1}, kStatementLimit));
    return results.front();
  }

  // A check is ok if it has no remedy.
  Status Note(std::string name, std::string detail, std::string remedy = {}) {
    const bool ok = remedy.empty();
    diagnosis_.checks.push_back({std::move(name), ok, std::move(detail), std::move(remedy)});
    return {};
  }

  Status Refuse(std::string name, std::string detail, std::string remedy) {
    diagnosis_.usable = false;
    return Note(std::move(name), std::move(detail), std::move(remedy));
  }

  Status CheckServer() {
    const ResultRows server =
        TRY(Ask(Cat("SELECT split_part(current_setting('server_version'), ' ', 1),"
                    " current_setting('transaction_read_only')::boolean, ",
                    log_.version > 0 ? "closed FROM paddock.log" : "NULL")));
    const std::string what = Cat("PostgreSQL ", server.Text(0, 0), " at ", shown_);
    if (server.Flag(0, 1)) {
      return Refuse("store", Cat(what, " is a read-only replica"), "Give the primary's address.");
    }
    if (!server.IsNull(0, 2)) {
      return Refuse("store", Cat(what, " has a log that is closed"),
                    "Run `paddock copy-log` again, to its end.");
    }
    return Note("store", log_.version > 0 ? Cat(what, ", with a log of format ", log_.version)
                                          : Cat(what, ", with no log yet"));
  }

  Status CheckDurability() {
    const ResultRows set =
        TRY(Ask("SELECT current_setting('fsync'), current_setting('full_page_writes'),"
                " current_setting('synchronous_commit')"));
    std::string detail = Cat("fsync is ", set.Text(0, 0), ", full_page_writes ", set.Text(0, 1),
                             ", synchronous_commit ", set.Text(0, 2));
    if (set.Text(0, 2) != "on" && set.Text(0, 2) != "remote_apply") {
      detail += " (Paddock turns it on for its own commits)";
    }
    if (set.Text(0, 0) == "on" && set.Text(0, 1) == "on") return Note("store durability", detail);
    return Note("store durability",
                Cat(detail,
                    ", so a power cut can damage the log, or lose the start of a call "
                    "that has run"),
                "Turn fsync and full_page_writes on.");
  }

  Status CheckReplicas() {
    // Only a member of pg_monitor is shown a replica's sync_state.
    const ResultRows replicas =
        TRY(Ask("SELECT current_setting('synchronous_standby_names') <> '', count(*),"
                " count(*) FILTER (WHERE sync_state IN ('sync', 'quorum')), count(sync_state)"
                " FROM pg_catalog.pg_stat_replication"));
    const bool waits = replicas.Flag(0, 0);
    const std::int64_t all = replicas.Integer(0, 1);
    const bool states_known = !waits || replicas.Integer(0, 3) == all;
    const std::int64_t synchronous = replicas.Integer(0, 2);
    const std::string name = "store replicas";
    constexpr std::string_view kRisk =
        "a failover to an asynchronous replica can lose a call's start, and run the call twice";
    if (waits && (all == 0 || (states_known && synchronous == 0))) {
      return Note(name, "commits wait for a synchronous standby, and none is connected",
                  "Start the standby, or take it out of synchronous_standby_names.");
    }
    if (all == 0) return Note(name, Cat("none is connected; ", kRisk));
    if (!states_known) {
      return Note(name, Cat("commits wait for a synchronous standby; of ", all,
                            " connected, only pg_monitor may see which they are; ", kRisk));
    }
    if (synchronous == all) return Note(name, Cat(all, " connected, all synchronous"));
    return Note(name, Cat(all - synchronous, " of ", all, " asynchronous; ", kRisk),
                "Name every standby that may be promoted in synchronous_standby_names.");
  }

  Status CheckRole() {
    const std::string name = "store role";
    if (log_.version == 0) {
      const ResultRows role =
          TRY(Ask("SELECT current_user, coalesce((SELECT has_schema_privilege(oid, 'CREATE')"
                  " FROM pg_catalog.pg_namespace WHERE nspname = 'paddock'),"
                  " has_database_privilege(current_database(), 'CREATE'))"));
      if (role.Flag(0, 1)) {
        return Note(name, Cat(role.Text(0, 0), " would own the log, and could change its events"),
                    "Make the log with this role, and give engines another; see docs/fleet.md.");
      }
      return Refuse(name, Cat(role.Text(0, 0), " may not create the log"),
                    "Open it once as the database's owner.");
    }
    // Before version 16, CREATEROLE lets a role join any other but a superuser.
    const ResultRows role = TRY(
        Ask("SELECT current_user, EXISTS (SELECT FROM pg_catalog.pg_roles r"
            "  WHERE pg_has_role(r.oid, 'MEMBER') AND (rolsuper OR r.oid IN (nspowner, relowner)"
            "   OR rolcreaterole AND current_setting('server_version_num')::integer < 160000"
            "   OR has_any_column_privilege(r.oid, c.oid, 'INSERT, UPDATE')"
            "   OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE, TRIGGER'))),"
            " has_function_privilege('paddock.write'::regproc, 'EXECUTE')"
            " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
            " WHERE c.oid = 'paddock.events'::regclass"));
    const std::string_view user = role.Text(0, 0);
    if (!role.Flag(0, 2)) {
      return Refuse(name, Cat(user, " may only read the log"),
                    "To run calls, use a role that paddock.grant_engine has allowed.");
    }
    if (!role.Flag(0, 1))
      return Note(name, Cat(user, " may append, and erase only whole sessions"));
    return Note(name,
                Cat(user,
                    " is a superuser, the log's owner or the like, and could change or "
                    "delete single events"),
                "Give engines a role with only what paddock.grant_engine allows.");
  }

  Status CheckLogin() {
    const std::string name = "store login";
    const std::string_view remedy =
        "In pg_hba.conf, and in any pooler, let this role in only by scram-sha-256.";
    const std::string_view risk = ", so a command that reaches the server could write the log";
    if (!connection_.UsedPassword()) {
      return Note(name, Cat("the server let this user in without a password", risk), Cat(remedy));
    }
    const ResultRows rules =
        TRY(Ask("SELECT has_function_privilege('pg_catalog.pg_hba_file_rules()', 'EXECUTE')"
                " AND has_table_privilege('pg_catalog.pg_hba_file_rules', 'SELECT')"));
    if (rules.Flag(0, 0)) {
      const ResultRows open =
          TRY(Ask("SELECT line_number FROM pg_catalog.pg_hba_file_rules WHERE auth_method = 'trust'"
                  " AND database && ARRAY['all', current_database()::text]"
                  " AND user_name && ARRAY['all', current_user::text] LIMIT 1"));
      if (open.size() > 0) {
        return Note(name,
                    Cat("line ", open.Text(0, 0),
                        " of pg_hba.conf lets this user in without a password", risk),
                    Cat(remedy));
      }
    }
    return Note(name, Cat("by password, ", connection_.Encrypted() ? "with" : "without", " TLS"));
  }

  ServerConnection& connection_;
  const std::string& shown_;
  LogIdentity log_;
  ServerDiagnosis diagnosis_{.usable = true};
};

Result<ServerDiagnosis> ExamineServer(const std::string& url) {
  const ServerAddress address = TRY(ServerAddress::Parse(url));
  Haste haste;
  const std::unique_ptr<ServerConnection> connection =
      TRY(ServerConnection::Open(address, /*for_writing=*/true, haste).or_else([&](const Error&) {
        return ServerConnection::Open(address, /*for_writing=*/false, haste);
      }));
  return ServerExamination(*connection, address.shown).Run();
}

}  // namespace
}  // namespace postgres

ServerDiagnosis DiagnoseServer(const std::string& url) {
  Result<ServerDiagnosis> diagnosis = postgres::ExamineServer(url);
  if (diagnosis) return *std::move(diagnosis);
  return {{{"store", false, diagnosis.error().message, "Nothing runs until that is mended."}}};
}

}  // namespace paddock
