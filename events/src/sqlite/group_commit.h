#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "events/src/sqlite/connection.h"
#include "events/src/sqlite/continuity.h"
#include "events/src/sqlite/reserve.h"

namespace paddock::sqlite {

// Shares one connection, and its commits, among threads. Whoever finds it idle runs every write
// that has queued up in one transaction, each under its own savepoint, so one sync serves them all.
class GroupCommit {
 public:
  using Body = std::function<Status(Connection&)>;

  // `reserve` and `continuity` must outlive it.
  GroupCommit(std::unique_ptr<Connection> connection, std::string file, Reserve& reserve,
              Continuity& continuity)
      : connection_(std::move(connection)),
        file_(std::move(file)),
        reserve_(reserve),
        continuity_(continuity) {}
  GroupCommit(const GroupCommit&) = delete;
  GroupCommit& operator=(const GroupCommit&) = delete;
  ~GroupCommit();

  // See Store::Write.
  [[nodiscard]] Status Write(const Body& body, Priority priority);

  // Lends the connection, outside any transaction, after the writes that are waiting. Only `body`
  // may use the Reserve meanwhile.
  [[nodiscard]] Status Borrow(const Body& body, Priority priority);

 private:
  struct Entry {
    const Body& body;
    Priority priority;
    bool borrows = false;
    Status status;
    bool done = false;
  };
  using Batch = std::vector<Entry*>;

  Status Submit(Entry mine);
  Batch TakeBatch();
  Status Run(const Batch& batch);
  Status Commit(const Batch& batch);

  const std::unique_ptr<Connection> connection_;
  const std::string file_;
  Reserve& reserve_;
  Continuity& continuity_;
  std::mutex mutex_;
  std::condition_variable finished_;
  Batch queue_;
  bool busy_ = false;
};

}  // namespace paddock::sqlite
