// A thin layer over SQLiteCpp. Its functions throw SQLite::Exception; Guarded turns that into an
// error at the store's edge.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <paddock/result.h>

namespace paddock::sqlite {

// A prepared statement on loan from its connection, with its parameters bound.
class Rows {
 public:
  using Shelf = std::vector<std::unique_ptr<SQLite::Statement>>;

  Rows(std::unique_ptr<SQLite::Statement> statement, Shelf& shelf)
      : statement_(std::move(statement)), shelf_(shelf) {}
  Rows(Rows&&) noexcept = default;
  ~Rows();

  bool Next() { return statement_->executeStep(); }
  std::int64_t Integer(int column) const;
  // Valid until the next call of Next.
  std::string_view Text(int column) const;

 private:
  friend class Connection;
  void Bind(int index, std::int64_t value) { statement_->bind(index, value); }
  void Bind(int index, std::string_view value) { statement_->bind(index, std::string(value)); }

  std::unique_ptr<SQLite::Statement> statement_;
  Shelf& shelf_;
};

// For one thread at a time.
class Connection {
 public:
  struct Checkpointed {
    int code = 0;                           // SQLite's.
    std::optional<std::int64_t> wal_bytes;  // Absent if it could not start.
  };

  // `flags` are SQLite's own. Closing does not touch the file unless CheckpointOnClose was called.
  // `on_long_wait` is called once in each wait for another's lock that has lasted a second.
  Connection(const std::string& name, int flags, const std::string& vfs = {},
             std::function<void()> on_long_wait = {});
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // `sql` is one statement, and must outlive the connection: a literal.
  template <typename... Values>
  Rows Select(std::string_view sql, const Values&... values) {
    Rows rows = Borrow(sql);
    int index = 0;
    (rows.Bind(++index, values), ...);
    return rows;
  }

  // Returns how many rows it changed.
  template <typename... Values>
  int Run(std::string_view sql, const Values&... values) {
    for (Rows rows = Select(sql, values...); rows.Next();) {
    }
    return database_.getChanges();
  }

  // The first column of the first row, or 0.
  template <typename... Values>
  std::int64_t Integer(std::string_view sql, const Values&... values) {
    Rows rows = Select(sql, values...);
    return rows.Next() ? rows.Integer(0) : 0;
  }

  // Any number of statements, which are not kept.
  void Script(const std::string& sql) { database_.exec(sql); }

  bool InTransaction() const;
  void Rollback() noexcept;
  void CheckpointOnClose();
  // In one of SQLite's modes, outside a transaction. It waits only briefly for readers.
  Checkpointed Checkpoint(int mode);

  // The size of the database as this connection sees it, and of its free pages.
  std::int64_t Bytes() { return Integer("PRAGMA page_count") * PageSize(); }
  std::int64_t FreeBytes() { return Integer("PRAGMA freelist_count") * PageSize(); }
  // Forgets the pages that are neither changed nor in use.
  void DropCache();
  // About how much this transaction has yet to write. Drops the cache.
  std::int64_t DirtyBytes();

  // What `error`, thrown by this connection, means for the log at `file`.
  static Error Explain(const SQLite::Exception& error, std::string_view file);

 private:
  // How long it waits for another's lock.
  static constexpr std::chrono::milliseconds kPatience{60'000};

  Rows Borrow(std::string_view sql);
  std::int64_t PageSize();
  static int OnBusy(void* connection, int attempts);

  SQLite::Database database_;
  // A shelf holds several copies when a query is run from within its own scan.
  std::unordered_map<std::string_view, Rows::Shelf> statements_;
  std::chrono::milliseconds patience_ = kPatience;
  std::chrono::steady_clock::time_point busy_since_;
  bool wait_reported_ = false;
  const std::function<void()> on_long_wait_;
  std::int64_t page_size_ = 0;
};

// The Result of `body`, or the error that SQLite threw in it.
template <typename Body>
auto Guarded(std::string_view file, const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const SQLite::Exception& error) {
    return tl::unexpected(Connection::Explain(error, file));
  } catch (const std::exception& error) {
    return tl::unexpected(Error{Code::kStorage, std::string(file) + ": " + error.what()});
  }
}

}  // namespace paddock::sqlite
