#include "events/src/postgres/server.h"

#include <algorithm>
#include <utility>

#include "events/src/base/clock.h"
#include "events/src/base/fail.h"
#include "events/src/log/lease.h"
#include "migrations/src/migrations.h"

namespace paddock::postgres {
namespace {

constexpr const char* kBeginWriting = "BEGIN ISOLATION LEVEL READ COMMITTED";
constexpr const char* kBeginReading = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY";

std::int64_t UptimeUs() { return BootNow() / std::chrono::microseconds(1); }

}  // namespace

void LogServer::Attach(std::string log_id, std::unique_ptr<ServerConnection> first) {
  log_id_ = std::move(log_id);
  if (!log_id_.empty()) idle_.push_back(std::move(first));
}

std::int64_t LogServer::Now() const {
  const std::scoped_lock lock(mutex_);
  return clock_offset_us_ ? (UptimeUs() + *clock_offset_us_) / 1000 : NowMs();
}

void LogServer::SetClock(std::int64_t time, std::int64_t before_us, std::int64_t after_us) {
  // The offset moves only as far as this reply proves it wrong, so a slow one does no harm.
  const std::int64_t least = time * 1000 - after_us;
  const std::int64_t most = (time + 1) * 1000 - before_us;
  const std::scoped_lock lock(mutex_);
  clock_offset_us_ = std::clamp(clock_offset_us_.value_or(least), least, most);
}

Result<std::unique_ptr<ServerConnection>> LogServer::Borrow(PoolLane& lane) {
  const auto free = [this](PoolLane of) -> int& { return free_.at(static_cast<size_t>(of)); };
  std::unique_lock lock(mutex_);
  const bool had = returned_.wait_for(lock, kStatementLimit, [&] {
    if (lane == PoolLane::kStop && free(PoolLane::kShort) > 0) lane = PoolLane::kShort;
    return free(lane) > 0;
  });
  if (!had) {
    return Fail(Code::kStorage, "this engine's connections to the log ", shown(),
                " are all taken, by long reads or by a server that does not answer; try again");
  }
  --free(lane);
  while (!idle_.empty()) {
    std::unique_ptr<ServerConnection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (!connection->Dropped()) return connection;
  }
  lock.unlock();
  auto connection = Connect();
  if (!connection) Return(lane, nullptr);
  return connection;
}

void LogServer::Return(PoolLane lane, std::unique_ptr<ServerConnection> connection) {
  const std::scoped_lock lock(mutex_);
  ++free_.at(static_cast<size_t>(lane));
  // What broke one connection has most likely broken the others, and each would take a wait.
  connection ? idle_.push_back(std::move(connection)) : idle_.clear();
  returned_.notify_all();
}

tl::unexpected<Error> LogServer::NotWritable() const {
  if (log_id_.empty()) {
    return Fail(Code::kStorage, "there is no log in ", shown(),
                "; check --store, or make a session first");
  }
  return Fail(Code::kStorage, "the log ", shown(), " cannot be written: it is open for reading");
}

Error LogServer::Explain(Error error, std::string_view state) {
  const auto is = [&](std::initializer_list<std::string_view> states) {
    return Contains(states, state);
  };
  if (is({"PD001"})) {
    lost_ = true;
    error.message += "; start this engine again";
  } else if (is({"PD002"})) {
    error.code = Code::kUnsupportedVersion;
  } else if (is({"3F000", "42P01", "42883", "42703", "42704"})) {  // Something is undefined.
    error.code = Code::kCorruptLog;
    error.message += "; run `paddock verify`, or restore the log from a backup";
  } else if (is({"42501"})) {
    error.message +=
        "; the schema's owner can allow a role with paddock.grant_engine or "
        "paddock.grant_auditor";
  } else if (is({"25006"})) {
    error.message += "; that is a read-only replica, so give the primary's address";
  } else if (is({"57014", "55P03"})) {
    error.message += "; the server is overloaded, or pg_locks shows who holds the log";
  }
  return error;
}

ServerTransaction::~ServerTransaction() {
  if (!connection_) return;
  // Closing the connection ends the transaction just as well.
  const SqlStatement rollback{"ROLLBACK"};
  if (!connection_->Run({&rollback, 1}, Millis(1000))) connection_.reset();
  server_.Return(options_.lane, std::move(connection_));
}

Result<TripResults> ServerTransaction::Run(std::vector<SqlStatement> statements) {
  TRY(health_);
  if (server_.log_id().empty()) return TripResults(statements.size());
  Result<TripResults> results = Send(std::move(statements));
  if (!results) health_ = tl::unexpected(results.error());
  return results;
}

Result<TripResults> ServerTransaction::Commit(std::vector<SqlStatement> statements) {
  statements.push_back({"COMMIT"});
  TripResults results = TRY(Run(std::move(statements)));
  results.pop_back();
  if (connection_) server_.Return(options_.lane, std::move(connection_));
  return results;
}

SqlStatement ServerTransaction::Enter(bool must_be_settled) const {
  return {"SELECT paddock.enter($1, $2, $3, $4, $5)",
          {server_.log_id(), Cat(PostgresMigrations().size()), Cat(options_.idle_limit.count()),
           Cat(options_.limit.count()), must_be_settled ? "t" : "f"}};
}

Result<TripResults> ServerTransaction::Exchange(std::span<const SqlStatement> statements) {
  // A little longer than the server's own limit, whose error says more.
  const Millis patience = options_.limit + options_.limit / 5;
  Result<TripResults> results = connection_->Run(statements, patience);
  if (results || connection_->failure_state() != "PD004") return results;
  // The server has started again, and nothing is read before a standby has all that it shows.
  std::unique_ptr<ServerConnection> fresh = TRY(server_.Connect());
  connection_ = std::move(fresh);
  const std::vector<SqlStatement> settle = {
      {kBeginWriting}, Enter(false), {"SELECT paddock.settle()"}, {"COMMIT"}};
  TRY(connection_->Run(settle, patience));
  return connection_->Run(statements, patience);
}

Result<TripResults> ServerTransaction::Send(std::vector<SqlStatement> statements) {
  const bool begins = !connection_;
  if (begins) {
    connection_ = TRY(server_.Borrow(options_.lane));
    statements.insert(statements.begin(), {{options_.writes ? kBeginWriting : kBeginReading},
                                           Enter(server_.for_writing_)});
  }
  const std::int64_t before = UptimeUs();
  Result<TripResults> results = Exchange(statements);
  if (!results) {
    const std::string& state = connection_->failure_state();
    // A pooler reports a lost connection as class 08, and a server that shuts down as 57P.
    unanswered_ = state.empty() || state.starts_with("08") || state.starts_with("57P");
    Error error = server_.Explain(std::move(results.error()), state);
    connection_.reset();
    server_.Return(options_.lane, nullptr);
    return tl::unexpected(std::move(error));
  }
  if (begins) {
    server_.SetClock(results->at(1).Integer(0, 0), before, UptimeUs());
    results->erase(results->begin(), results->begin() + 2);
  }
  return results;
}

Result<ResultRows> RunAlone(LogServer& server, const TransactionOptions& options,
                            SqlStatement statement) {
  std::vector<SqlStatement> statements;
  statements.push_back(std::move(statement));
  const TripResults results = TRY(ServerTransaction(server, options).Commit(std::move(statements)));
  return results.front();
}

}  // namespace paddock::postgres
