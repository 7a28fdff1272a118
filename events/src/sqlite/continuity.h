#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "events/src/sqlite/connection.h"
#include "events/src/sqlite/file_watch.h"

namespace paddock::sqlite {

// Notices that the log is no longer the one that this store has been using: its files are others,
// or it has gone back in time. From then on every check fails. Thread-safe.
class Continuity {
 public:
  // What a transaction saw, which every later one must see too.
  struct Mark {
    struct Row {
      std::int64_t position = 0;
      std::int64_t session = 0;
      std::int64_t seq = 0;
      std::int64_t time = 0;
    };

    // The log cannot go back while these two stay as they are. SQLite changes the first when it
    // restores a backup.
    std::int64_t schema_version = 0;
    std::int64_t generation = 0;
    Row newest;
    Row newest_record;  // Of the store's chain, which tells a deletion from a loss.
  };

  explicit Continuity(std::string file) : file_(std::move(file)) {}

  // Until one of these every check passes. Neither may run beside another method.
  void WatchName() { watch_.emplace(file_); }
  void WatchAll(const Descriptors& files) {
    watch_.emplace(file_, files);
    checks_events_ = true;
  }

  [[nodiscard]] Status CheckFiles();
  // Checks the files and the events, first thing in a transaction. The mark has no rows yet.
  [[nodiscard]] Result<Mark> Check(Connection& connection);
  // Gives `mark` the rows that the transaction sees now.
  void Advance(Connection& connection, Mark& mark) const;
  // Once those rows are committed.
  void Remember(const Mark& mark);

  bool lost() const { return lost_; }

 private:
  Status Lose(std::string_view how);

  const std::string file_;
  bool checks_events_ = false;
  std::atomic<bool> lost_ = false;
  std::mutex mutex_;
  std::optional<FileWatch> watch_;
  Mark mark_;
  Status loss_;
};

}  // namespace paddock::sqlite
