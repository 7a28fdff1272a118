// One connection to a PostgreSQL server, on which no wait is without a limit.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "events/src/log/store.h"
#include "events/src/postgres/libpq.h"

namespace paddock::postgres {

using Millis = std::chrono::milliseconds;

struct ServerAddress {
  // Refuses a malformed URL without repeating any of it.
  [[nodiscard]] static Result<ServerAddress> Parse(std::string url);

  std::string url;    // May hold the password.
  std::string shown;  // For messages: the user, host, port and database.
};

// Cuts short the waits of all connections that share it: see Store::Hurry. Thread-safe.
class Haste {
 public:
  void Hurry() { hurried_ = true; }
  // Calls `attempt`, which waits for up to the time given, until it succeeds or time is up.
  bool Await(Millis patience, const std::function<bool(Millis)>& attempt);

 private:
  std::atomic<bool> hurried_ = false;
  std::atomic<bool> given_up_ = false;
};

struct SqlStatement {
  std::string sql;
  std::vector<std::string> values;  // For $1 and so on. Each must be IsText.
};

// What a statement gave.
class ResultRows {
 public:
  ResultRows() = default;  // No rows.
  explicit ResultRows(Libpq::Res* result);

  int size() const;
  bool IsNull(int row, int column) const;
  std::string_view Text(int row, int column) const;  // Empty for null.
  std::int64_t Integer(int row, int column) const;   // 0 for null.
  bool Flag(int row, int column) const { return Text(row, column) == "t"; }

 private:
  std::shared_ptr<Libpq::Res> result_;
};
using TripResults = std::vector<ResultRows>;

// Not thread-safe. Failures are kStorage, and after one the connection is good only for closing.
class ServerConnection {
 public:
  // One that is `for_writing` refuses a standby, and of several hosts finds the primary.
  // `haste` must outlive it.
  [[nodiscard]] static Result<std::unique_ptr<ServerConnection>> Open(const ServerAddress& address,
                                                                      bool for_writing,
                                                                      Haste& haste);
  ServerConnection(const ServerConnection&) = delete;
  ServerConnection& operator=(const ServerConnection&) = delete;

  // Runs the statements in one round trip. It gives up once the server has been silent for
  // `patience`.
  [[nodiscard]] Result<TripResults> Run(std::span<const SqlStatement> statements, Millis patience);
  // The same for a text of many statements.
  [[nodiscard]] Status Script(const std::string& sql, Millis patience);

  // The SQLSTATE of the last failure. Empty if it was not the server's answer.
  const std::string& failure_state() const { return failure_state_; }
  // Whether the server has closed this idle connection, or has said that it will.
  bool Dropped() const;
  ServerAccess Access() const;
  bool UsedPassword() const { return pq_.connection_used_password(connection_) != 0; }
  bool Encrypted() const { return pq_.ssl_in_use(connection_) != 0; }

 private:
  ServerConnection(std::shared_ptr<Libpq::Conn> connection, std::string shown, Haste& haste)
      : owner_(std::move(connection)), shown_(std::move(shown)), haste_(haste) {}

  // Sends what is queued, and collects replies up to the end of the pipeline or script.
  Result<TripResults> Collect(bool pipeline, Millis patience);
  Status AwaitResult(Millis patience);
  tl::unexpected<Error> Broken() const;

  const Libpq& pq_ = *LoadLibpq();
  const std::shared_ptr<Libpq::Conn> owner_;
  Libpq::Conn* const connection_ = owner_.get();
  const std::string shown_;
  Haste& haste_;
  std::string failure_state_;
};

}  // namespace paddock::postgres
