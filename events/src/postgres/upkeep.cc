#include "events/src/postgres/upkeep.h"

#include <algorithm>
#include <map>
#include <thread>

#include "events/src/base/fail.h"
#include "migrations/src/migrations.h"

namespace paddock::postgres {
namespace {

using ObjectName = std::pair<std::string, std::string>;  // Its kind, and its own name.

// Each statement of the migrations, without the comments before it.
std::vector<std::string> MigrationStatements() {
  std::vector<std::string> statements(1);
  bool in_body = false;
  for (const std::string_view script : PostgresMigrations()) {
    for (const std::string_view line : Split(script, '\n')) {
      if (statements.back().empty() && (line.empty() || line.starts_with("--"))) continue;
      statements.back().append(line).append("\n");
      if (line.find("$$") != line.npos) in_body = !in_body;
      if (!in_body && line.ends_with(';')) statements.emplace_back();
    }
  }
  statements.pop_back();
  return statements;
}

// What the migrations make, each with its statement.
std::map<ObjectName, std::string> DueObjects() {
  std::map<ObjectName, std::string> due;
  for (const std::string& statement : MigrationStatements()) {
    const std::vector<std::string_view> words = Split(statement, ' ');
    if (words.size() < 3 || words[0] != "CREATE" || words[1] == "TYPE") continue;
    std::string_view name = words[2].substr(0, words[2].find('('));
    if (name.starts_with("paddock.")) name.remove_prefix(name.find('.') + 1);
    due[{AsciiLower(words[1]), std::string(name)}] = statement;
  }
  return due;
}

// SQL without what the server adds or takes away when it gives a definition back.
std::string Skeleton(std::string_view sql) {
  std::string text = AsciiLower(sql);
  for (const std::string_view noise : {"paddock.", "using btree", "::text"}) {
    for (size_t at = 0; (at = text.find(noise, at)) != std::string::npos;) {
      text.erase(at, noise.size());
    }
  }
  std::erase_if(text, [](char c) { return Contains(std::string_view(" \n()\";"), c); });
  return text;
}

struct TableFault {
  std::string text;
  std::vector<SqlStatement> remedy;  // Empty if only a backup helps.
};

// The kind and name of what the schema has, its definition, and how to drop it. An index or a
// trigger that is not in force has no definition that would match.
constexpr std::string_view kPresentObjects =
    "SELECT CASE relkind WHEN 'r' THEN 'table' WHEN 'v' THEN 'view' ELSE 'index' END, "
    "relname::text,"
    "  CASE WHEN relkind = 'v' THEN pg_get_viewdef(c.oid) WHEN relrowsecurity THEN 'restricted'"
    "   WHEN relkind = 'r' THEN '' WHEN indisvalid THEN pg_get_indexdef(c.oid) ELSE 'invalid' END,"
    "  CASE relkind WHEN 'i' THEN format('DROP INDEX paddock.%I', relname)"
    "   WHEN 'v' THEN format('DROP VIEW paddock.%I', relname) END"
    " FROM pg_class c LEFT JOIN pg_index ON indexrelid = c.oid"
    " WHERE relnamespace = 'paddock'::regnamespace AND relkind IN ('r', 'v', 'i')"
    " UNION ALL SELECT 'trigger', tgname,"
    "  CASE WHEN tgenabled IN ('O', 'A') THEN pg_get_triggerdef(t.oid) ELSE 'disabled' END,"
    "  format('DROP TRIGGER %I ON paddock.%I', tgname, relname)"
    " FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid"
    " WHERE relnamespace = 'paddock'::regnamespace AND NOT tgisinternal"
    " UNION ALL SELECT 'rule', rulename, '', format('DROP RULE %I ON paddock.%I', rulename, "
    "relname)"
    " FROM pg_rewrite JOIN pg_class c ON c.oid = ev_class"
    " WHERE relnamespace = 'paddock'::regnamespace AND relkind = 'r'"
    " UNION ALL SELECT 'function', proname, prosrc, NULL FROM pg_proc"
    " WHERE pronamespace = 'paddock'::regnamespace";

constexpr std::string_view kStrayTags =
    " FROM paddock.tags t WHERE NOT EXISTS"
    " (SELECT FROM paddock.sessions WHERE id = t.session AND id <> 1)";

// The statements that make an object again. Tables that hold facts cannot be.
std::vector<SqlStatement> Remake(const ObjectName& object, const std::string& statement) {
  if (object.first == "table" && object.second != "tags") return {};
  if (object.first != "function") return {{statement}};
  return {{Cat("CREATE OR REPLACE", statement.substr(statement.find(' ')))}};
}

Result<std::vector<TableFault>> FindTableFaults(ServerTransaction& transaction) {
  const TripResults results = TRY(transaction.Run({{std::string(kPresentObjects)}}));
  const ResultRows& rows = results.front();
  std::vector<TableFault> faults;
  const auto add = [&](const ObjectName& object, std::string_view fault,
                       std::vector<SqlStatement> remedy) {
    faults.push_back({Cat("the ", object.first, " ", object.second, " ", fault, "; ",
                          remedy.empty() ? "restore the log from a backup"
                                         : "`paddock reindex`, as the schema's owner, mends that"),
                      std::move(remedy)});
  };
  std::map<ObjectName, std::string> due = DueObjects();
  for (int row = 0; row < rows.size(); ++row) {
    const ObjectName object(rows.Text(row, 0), rows.Text(row, 1));
    const SqlStatement drop{std::string(rows.Text(row, 3))};
    const auto ours = due.extract(object);
    if (!ours) {
      if (object.first == "trigger" || object.first == "rule") {
        add(object, "is not Paddock's", {drop});
      }
    } else if (Skeleton(ours.mapped()).find(Skeleton(rows.Text(row, 2))) == std::string::npos) {
      std::vector<SqlStatement> remedy;
      if (object.first != "table") remedy = Remake(object, ours.mapped());
      if (!drop.sql.empty()) remedy.insert(remedy.begin(), drop);
      add(object, "was changed", std::move(remedy));
    }
  }
  // A table comes before its indexes.
  for (const bool tables : {true, false}) {
    for (const auto& [object, statement] : due) {
      if (tables == (object.first == "table")) add(object, "is missing", Remake(object, statement));
    }
  }
  if (due.contains({"table", "tags"}) || due.contains({"table", "sessions"})) return faults;
  const TripResults stray = TRY(transaction.Run({{Cat("SELECT", kStrayTags, " LIMIT 1")}}));
  if (stray.front().size() > 0) {
    faults.push_back({"some tags belong to no session; `paddock reindex` mends that",
                      {{Cat("DELETE", kStrayTags)}}});
  }
  return faults;
}

Status RequireOwner(LogServer& server, std::string_view task) {
  const ResultRows owner =
      TRY(RunAlone(server, {},
                   {"SELECT pg_has_role(relowner, 'USAGE'), relowner::regrole FROM pg_class"
                    " WHERE oid = 'paddock.log'::regclass"}));
  if (owner.Flag(0, 0)) return {};
  return Fail(Code::kStorage, "only its owner can ", task, " the log ", server.shown(),
              "; connect as ", owner.Text(0, 1));
}

// A rewrite keeps the deleted rows that an older snapshot, here or on a standby, might ask for.
Status OutlastOlderSnapshots(LogServer& server) {
  const ResultRows now =
      TRY(RunAlone(server, {}, {"SELECT pg_snapshot_xmax(pg_current_snapshot())"}));
  for (int tries = 0; tries < 50; ++tries) {
    const ResultRows older = TRY(RunAlone(
        server, {},
        {"SELECT FROM (SELECT backend_xmin FROM pg_stat_activity WHERE usesysid IS NOT NULL"
         "  AND coalesce(datname = current_database(), true)"
         " UNION ALL SELECT xmin FROM pg_replication_slots) held (oldest)"
         " WHERE age(oldest) > age($1::xid8::xid)",
         {std::string(now.Text(0, 0))}}));
    if (older.size() == 0) return {};
    std::this_thread::sleep_for(Millis(100));
  }
  return Fail(Code::kStorage, "old rows of the log ", server.shown(),
              " cannot be dropped while a long transaction goes on; try again when that is over");
}

}  // namespace

Result<Remains> PurgeTables(LogServer& server) {
  for (Remains remains = Remains::kNothing;; remains = Remains::kStrayCopies) {
    const ResultRows erased =
        TRY(RunAlone(server, {.writes = true}, {"SELECT paddock.purge_some()"}));
    if (!erased.Flag(0, 0)) return remains;
  }
}

Result<std::int64_t> CompactTables(LogServer& server) {
  TRY(RequireOwner(server, "rewrite"));
  TRY(PurgeTables(server));
  TRY(OutlastOlderSnapshots(server));
  // Unlike VACUUM FULL, CLUSTER runs within a transaction, and so under limits of our own. With
  // the lock of all writes taken first, none waits here while it holds one of the tables.
  ServerTransaction transaction(
      server, {.lane = PoolLane::kLongRead, .writes = true, .limit = kUpkeepLimit});
  const TripResults done = TRY(
      transaction.Commit({{"SET LOCAL lock_timeout = '5s'"},
                          {"SELECT paddock.lock('{}', '{}', true)"},
                          {"LOCK TABLE paddock.sessions, paddock.events, paddock.tags"},
                          {"CLUSTER paddock.sessions USING sessions_position_key"},
                          {"CLUSTER paddock.events USING events_pkey"},
                          {"CLUSTER paddock.tags USING tags_pkey"},
                          {"ANALYZE paddock.sessions, paddock.events, paddock.tags"},
                          {"SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
                           " WHERE relnamespace = 'paddock'::regnamespace AND relkind = 'r'"}}));
  return done.back().Integer(0, 0);
}

Result<std::vector<std::string>> CheckTables(LogServer& server) {
  if (server.log_id().empty()) return {};
  ServerTransaction transaction(server, {.lane = PoolLane::kLongRead, .limit = kUpkeepLimit});
  std::vector<TableFault> faults = TRY(FindTableFaults(transaction));
  std::vector<std::string> texts;
  texts.reserve(faults.size());
  for (TableFault& fault : faults) texts.push_back(std::move(fault.text));
  return texts;
}

Result<bool> RepairTables(LogServer& server) {
  const std::vector<std::string> known = TRY(CheckTables(server));
  if (known.empty()) return false;
  TRY(RequireOwner(server, "repair"));
  ServerTransaction transaction(
      server, {.lane = PoolLane::kLongRead, .writes = true, .limit = kUpkeepLimit});
  TRY(transaction.Run(
      {{"SET LOCAL lock_timeout = '10s'"}, {"SELECT paddock.lock('{}', '{}', true)"}}));
  const std::vector<TableFault> faults = TRY(FindTableFaults(transaction));
  std::vector<SqlStatement> remedies;
  for (const TableFault& fault : faults) {
    remedies.insert(remedies.end(), fault.remedy.begin(), fault.remedy.end());
  }
  // A function that is made anew starts out open to all.
  for (const std::string& statement : MigrationStatements()) {
    if (statement.starts_with("REVOKE")) remedies.push_back({statement});
  }
  TRY(transaction.Commit(std::move(remedies)));
  return true;
}

}  // namespace paddock::postgres
