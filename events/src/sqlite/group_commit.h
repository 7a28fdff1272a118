#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "events/src/sqlite/connection.h"

namespace paddock::sqlite {

// Shares one connection, and its commits, among threads. Whoever finds it idle runs every write
// that has queued up in one transaction, each under its own savepoint, so one sync serves them all.
class GroupCommit {
 public:
  using Body = std::function<Status(Connection&)>;

  GroupCommit(std::unique_ptr<Connection> connection, std::string file)
      : connection_(std::move(connection)), file_(std::move(file)) {}

  // See Store::Write.
  [[nodiscard]] Status Write(const Body& body);

 private:
  struct Entry {
    const Body& body;
    Status status;
    bool done = false;
  };

  Status Commit(const std::vector<Entry*>& batch);

  const std::unique_ptr<Connection> connection_;
  const std::string file_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<Entry*> queue_;
  bool busy_ = false;
};

}  // namespace paddock::sqlite
