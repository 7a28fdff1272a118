#include "events/src/postgres/target_log.h"

#include <array>
#include <utility>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/log/hash.h"
#include "events/src/postgres/migrate.h"
#include "events/src/postgres/server.h"
#include "events/src/postgres/values.h"
#include "migrations/src/migrations.h"

namespace paddock::postgres {
namespace {

constexpr size_t kCopyBatchRows = 2000;
constexpr size_t kCopyBatchBytes = 1 << 20;
constexpr Millis kCopyPatience{600'000};  // Enough to count the rows of a large log.

// By TargetLog::Part. Whatever is copied has the txn 0, and so keeps the order of its positions.
constexpr std::array<std::string_view, 3> kCopyInserts = {
    "INSERT INTO paddock.sessions (txn, position, id, name, state)"
    " SELECT 0, id, * FROM unnest($1::bigint[], $2::text[], $3::text[]) r (id)",
    "INSERT INTO paddock.events (txn, position, session, seq, time, type, data, hash)"
    " SELECT 0, * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[],"
    " $6::text[], $7::text[])",
    "INSERT INTO paddock.tags (session, tag, seq, whole) SELECT a, b, c, nullif(d, '')"
    " FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[]) r (a, b, c, d)"};

}  // namespace

Result<TargetLog> TargetLog::Connect(const std::string& url) {
  const ServerAddress address = TRY(ServerAddress::Parse(url));
  TargetLog log;
  log.shown_ = address.shown;
  log.connection_ = TRY(ServerConnection::Open(address, /*for_writing=*/true, *log.haste_));
  log.id_ = TRY(IdentifyLog(*log.connection_, log.shown_, std::ssize(PostgresMigrations()))).id;
  return log;
}

// Returns the rows of the last statement.
Result<ResultRows> TargetLog::Run(const std::vector<SqlStatement>& statements) {
  Result<TripResults> results = connection_->Run(statements, kCopyPatience);
  if (results) return results->back();
  if (connection_->failure_state() == "42501") {
    results.error().message += "; give --to the role that owns the schema \"paddock\"";
  }
  return tl::unexpected(std::move(results.error()));
}

Result<bool> TargetLog::Begin() {
  // Every transaction of an engine's begins by reading that table.
  const ResultRows log = TRY(Run({
      {"BEGIN ISOLATION LEVEL READ COMMITTED"},
      {"SELECT set_config('synchronous_commit', 'on', true),"
       " set_config('statement_timeout', '0', true), set_config('lock_timeout', '60s', true),"
       " set_config('idle_in_transaction_session_timeout', '30s', true)"},
      {"LOCK TABLE paddock.log"},
      {"SELECT id, closed IS NOT NULL FROM paddock.log"},
  }));
  id_ = log.Text(0, 0);
  return log.Flag(0, 1);
}

Status TargetLog::BeginWhileClosed() {
  const std::string expected = id_;
  const bool closed = TRY(Begin());
  if (closed && id_ == expected) return {};
  return Fail(Code::kStorage, "another process has finished or replaced the log ", shown_,
              " meanwhile; run `paddock copy-log` again to see which");
}

Status TargetLog::Commit(std::vector<SqlStatement> statements) {
  statements.push_back({"COMMIT"});
  TRY(Run(statements));
  return {};
}

tl::unexpected<Error> TargetLog::Occupied() const {
  return Fail(Code::kAlreadyExists, "the database ", shown_,
              " holds another log, and two cannot be merged; choose an empty one");
}

Status TargetLog::Close(const std::string& salt) {
  const SqlStatement survey{
      "SELECT EXISTS (SELECT FROM paddock.events) OR (SELECT count(*) > 1 FROM paddock.sessions)"
      " OR EXISTS (SELECT FROM paddock.secrets WHERE name = 'source'),"
      " EXISTS (SELECT FROM paddock.secrets WHERE name = 'salt' AND value = $1)",
      {salt}};
  if (!id_.empty()) {  // A log that is in use is neither migrated nor locked.
    const ResultRows found = TRY(Run({survey}));
    if (found.Flag(0, 0)) return Occupied();
  }
  TRY(MigrateLog(*connection_, shown_, PostgresMigrations()));
  const bool closed = TRY(Begin());
  const ResultRows found = TRY(Run({survey}));
  if (found.Flag(0, 0) || (closed && !found.Flag(0, 1))) return Occupied();
  if (closed) return Commit({});
  // The new id stops any engine that has the empty log open, and with it the old salt.
  id_ = RandomHex(16);
  return Commit({{"UPDATE paddock.log SET id = $1, closed = $2",
                  {id_, "it is still being copied in; run `paddock copy-log` to its end"}},
                 {"UPDATE paddock.secrets SET value = $1 WHERE name = 'salt'", {salt}}});
}

Result<bool> TargetLog::Bind(const std::string& token) {
  const bool closed = TRY(Begin());
  const ResultRows source = TRY(
      Run({{"INSERT INTO paddock.secrets VALUES ('source', $1) ON CONFLICT DO NOTHING", {token}},
           {"SELECT value FROM paddock.secrets WHERE name = 'source'"}}));
  if (source.Text(0, 0) != token) return Occupied();
  TRY(Commit({}));
  return closed;
}

Result<TargetLog::Reached> TargetLog::FindResumePoint() {
  const ResultRows most =
      TRY(Run({{"SELECT count(*), (SELECT max(id) FROM paddock.sessions), max(position),"
                " (SELECT max(session) FROM paddock.tags) FROM paddock.events"}}));
  return Reached{most.Integer(0, 0), most.Integer(0, 1), most.Integer(0, 2), most.Integer(0, 3)};
}

Status TargetLog::Add(Part part, std::initializer_list<std::string_view> row) {
  if (part != part_ || rows_ >= kCopyBatchRows || bytes_ >= kCopyBatchBytes) TRY(Flush());
  part_ = part;
  columns_.resize(row.size());
  auto column = columns_.begin();
  for (const std::string_view value : row) {
    (column++)->append(rows_ == 0 ? "{" : ",").append(Member(value));
    bytes_ += value.size();
  }
  ++rows_;
  return {};
}

Status TargetLog::Flush() {
  if (rows_ == 0) return {};
  std::vector<SqlStatement> insert(1);
  insert[0].sql = Cat(kCopyInserts.at(static_cast<size_t>(part_)), " ON CONFLICT DO NOTHING");
  insert[0].values = std::exchange(columns_, {});
  for (std::string& column : insert[0].values) column += '}';
  rows_ = bytes_ = 0;
  TRY(BeginWhileClosed());
  return Commit(std::move(insert));
}

Status TargetLog::Open(const LogSize& expected, const std::string& type, const std::string& data) {
  TRY(Flush());
  TRY(BeginWhileClosed());
  const ResultRows held = TRY(
      Run({{"SELECT (SELECT count(*) - 1 FROM paddock.sessions), count(*) FROM paddock.events"}}));
  if (held.Integer(0, 0) != expected.sessions || held.Integer(0, 1) != expected.events) {
    return Fail(Code::kCorruptLog, "the copy in ", shown_, " stays closed: it has ",
                held.Integer(0, 0), " sessions and ", held.Integer(0, 1),
                " events, where the source has ", expected.sessions, " and ", expected.events,
                "; docs/fleet.md says how to start over");
  }
  const ResultRows head = TRY(
      Run({{"SELECT last.seq + 1, last.hash, floor(extract(epoch FROM clock_timestamp()) * 1000)"
            " FROM (SELECT) one LEFT JOIN (SELECT seq, hash FROM paddock.events WHERE session = 1"
            " ORDER BY seq DESC LIMIT 1) last ON true"}}));
  const std::int64_t seq = head.Integer(0, 0);
  const std::int64_t time = head.Integer(0, 2);
  const auto count_on = [](std::string_view table) -> SqlStatement {
    return {Cat("SELECT setval(pg_get_serial_sequence('", table, "', 'position'), max(position))",
                " FROM ", table, " WHERE txn = 0")};
  };
  return Commit(
      {count_on("paddock.sessions"),
       count_on("paddock.events"),
       {"INSERT INTO paddock.events (session, seq, time, type, data, hash)"
        " VALUES (1, $1, $2, $3, $4, $5)",
        {Cat(seq), Cat(time), type, data, ChainHash(head.Text(0, 1), seq, time, type, data)}},
       {"ANALYZE paddock.sessions, paddock.events, paddock.tags"},
       {"UPDATE paddock.log SET closed = NULL"}});
}

}  // namespace paddock::postgres
