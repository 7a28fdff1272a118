#include "events/src/sqlite/schema.h"

#include <sqlite3.h>

#include <algorithm>

#include "events/src/base/fail.h"
#include "events/src/sqlite/format.h"
#include "migrations/src/migrations.h"

namespace paddock::sqlite {
namespace {

struct SchemaEntry {
  std::string kind;
  std::string name;
  std::string table;
  std::string sql;

  bool operator==(const SchemaEntry&) const = default;
  bool holds_facts() const { return kind == "table" && name != "tags"; }
};
using Schema = std::vector<SchemaEntry>;

// In the order in which it was made.
Schema SchemaOf(Connection& connection) {
  Schema schema;
  for (Rows rows = connection.Select("SELECT type, name, tbl_name, sql FROM sqlite_schema "
                                     "WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' "
                                     "ORDER BY rowid");
       rows.Next();) {
    schema.push_back({std::string(rows.Text(0)), std::string(rows.Text(1)),
                      std::string(rows.Text(2)), std::string(rows.Text(3))});
  }
  return schema;
}

bool HasName(const Schema& schema, const std::string& name) {
  return std::ranges::count(schema, name, &SchemaEntry::name) > 0;
}

Result<Schema> DueSchema(Connection& connection, std::string_view file) {
  const std::int64_t version = TRY(FormatVersion(connection, file, std::ssize(Migrations())));
  Connection fresh(":memory:", SQLITE_OPEN_READWRITE);
  TRY(Migrate(fresh, file, Migrations().first(version)));
  if (HasName(SchemaOf(connection), "secrets") &&
      connection.Integer("SELECT 1 FROM secrets WHERE name = 'seal_id'") == 1) {
    fresh.Script(std::string(SealScript()));
  }
  return SchemaOf(fresh);
}

// What takes the name of one of ours, or could alter what is written to our tables.
Schema Intruders(Schema found, const Schema& due) {
  std::erase_if(found, [&](const SchemaEntry& entry) {
    const bool meddles = entry.kind == "trigger" && HasName(due, AsciiLower(entry.table));
    return Contains(due, entry) || (!meddles && !HasName(due, AsciiLower(entry.name)));
  });
  return found;
}

}  // namespace

Result<std::vector<std::string>> FindStorageFaults(Connection& connection, std::string_view file) {
  std::vector<std::string> faults;
  const auto add = [&](const SchemaEntry& entry, std::string_view fault) {
    faults.push_back(Cat(
        "the ", entry.kind, " ", entry.name, " ", fault, "; ",
        entry.holds_facts() ? "restore the log from a backup" : "`paddock reindex` mends that"));
  };
  const Schema due = TRY(DueSchema(connection, file));
  const Schema found = SchemaOf(connection);
  for (const SchemaEntry& entry : due) {
    if (!HasName(found, entry.name)) add(entry, "is missing");
  }
  for (const SchemaEntry& entry : Intruders(found, due)) {
    const auto ours = std::ranges::find(due, entry.name, &SchemaEntry::name);
    ours == due.end() ? add(entry, "is not Paddock's") : add(*ours, "was changed");
  }
  if (Contains(found, *std::ranges::find(due, "tags", &SchemaEntry::name)) &&
      connection.Integer("SELECT count(*) FROM tags WHERE session NOT IN "
                         "(SELECT id FROM sessions WHERE name IS NOT '$store')") > 0) {
    faults.emplace_back("some tags belong to no session; `paddock reindex` mends that");
  }
  for (Rows rows = connection.Select("PRAGMA integrity_check(20)"); rows.Next();) {
    if (rows.Text(0) != "ok") faults.emplace_back(rows.Text(0));
  }
  return faults;
}

Status RestoreSchema(Connection& connection, std::string_view file) {
  const Schema due = TRY(DueSchema(connection, file));
  for (const SchemaEntry& entry : Intruders(SchemaOf(connection), due)) {
    const std::string name = Join(Split(entry.name, '"'), "\"\"");
    const auto ours = std::ranges::find(due, AsciiLower(entry.name), &SchemaEntry::name);
    if (!entry.holds_facts()) {
      connection.Script(Cat("DROP ", entry.kind, " IF EXISTS \"", name, "\""));
    } else if (ours != due.end() && !ours->holds_facts()) {  // Its rows are someone's.
      connection.Script(Cat("ALTER TABLE \"", name, "\" RENAME TO \"", name, "_displaced\""));
    }
  }
  const Schema left = SchemaOf(connection);
  for (const SchemaEntry& entry : due) {
    if (!entry.holds_facts() && !HasName(left, entry.name)) connection.Script(entry.sql);
  }
  connection.Script(
      "DELETE FROM tags WHERE session NOT IN (SELECT id FROM sessions WHERE name IS NOT '$store');"
      "REINDEX");
  return {};
}

}  // namespace paddock::sqlite
