// The way to one log on a server: a few connections, transactions on them, and the server's clock.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "events/src/postgres/connection.h"

namespace paddock::postgres {

// How long the server may take over a statement, waits for locks included.
inline constexpr Millis kStatementLimit{10'000};
// The same for work on the whole log.
inline constexpr Millis kUpkeepLimit{3'600'000};

// Who a connection is for. Each has a share of its own, so that none can starve another.
enum class PoolLane { kLongRead, kShort, kStop, kLease };

// Thread-safe. It connects when needed, so it works again as soon as the server does.
class LogServer {
 public:
  LogServer(ServerAddress address, bool for_writing)
      : address_(std::move(address)), for_writing_(for_writing) {}

  // A connection outside the pool.
  [[nodiscard]] Result<std::unique_ptr<ServerConnection>> Connect() {
    return ServerConnection::Open(address_, for_writing_, haste_);
  }
  void Hurry() { haste_.Hurry(); }

  // From now on each transaction checks that it has met this log. `first` goes into the pool.
  void Attach(std::string log_id, std::unique_ptr<ServerConnection> first);

  // The server's time in ms, as of its replies so far, which takes no round trip.
  std::int64_t Now() const;

  tl::unexpected<Error> NotWritable() const;

  const std::string& shown() const { return address_.shown; }
  const std::string& log_id() const { return log_id_; }  // Empty if there is no log.
  bool lost() const { return lost_; }

 private:
  friend class ServerTransaction;

  Result<std::unique_ptr<ServerConnection>> Borrow(PoolLane& lane);
  // A null `connection` has failed.
  void Return(PoolLane lane, std::unique_ptr<ServerConnection> connection);
  // The server said `time` between two readings of the local clock.
  void SetClock(std::int64_t time, std::int64_t before_us, std::int64_t after_us);
  Error Explain(Error error, std::string_view state);

  const ServerAddress address_;
  const bool for_writing_;
  Haste haste_;
  std::string log_id_;
  std::atomic<bool> lost_ = false;
  mutable std::mutex mutex_;
  std::condition_variable returned_;
  std::array<int, 4> free_ = {3, 3, 1, 1};  // By PoolLane.
  std::vector<std::unique_ptr<ServerConnection>> idle_;
  std::optional<std::int64_t> clock_offset_us_;
};

struct TransactionOptions {
  PoolLane lane = PoolLane::kShort;
  // Else it is read-only, and all of its statements see one snapshot.
  bool writes = false;
  Millis limit = kStatementLimit;
  // The server ends it after this long without a word from here.
  Millis idle_limit = kStatementLimit;
};

// It begins within its first round trip and commits within its last, and these may be the same.
// Until then it holds a connection. After a failure every use fails.
class ServerTransaction {
 public:
  ServerTransaction(LogServer& server, const TransactionOptions& options)
      : server_(server), options_(options) {}
  ServerTransaction(const ServerTransaction&) = delete;
  ServerTransaction& operator=(const ServerTransaction&) = delete;
  ~ServerTransaction();

  // Each gives one result for each statement. Without a log those have no rows.
  [[nodiscard]] Result<TripResults> Run(std::vector<SqlStatement> statements);
  [[nodiscard]] Result<TripResults> Commit(std::vector<SqlStatement> statements = {});

  // Whether it failed for want of a reply, and not by the server's refusal.
  bool unanswered() const { return unanswered_; }

 private:
  SqlStatement Enter(bool must_be_settled) const;
  Result<TripResults> Send(std::vector<SqlStatement> statements);
  Result<TripResults> Exchange(std::span<const SqlStatement> statements);

  LogServer& server_;
  TransactionOptions options_;
  std::unique_ptr<ServerConnection> connection_;
  Status health_;
  bool unanswered_ = false;
};

// A transaction of one statement.
[[nodiscard]] Result<ResultRows> RunAlone(LogServer& server, const TransactionOptions& options,
                                          SqlStatement statement);

}  // namespace paddock::postgres
