#include "events/src/sqlite/group_commit.h"

#include <utility>

namespace paddock::sqlite {

Status GroupCommit::Write(const Body& body) {
  Entry mine{body};
  std::unique_lock lock(mutex_);
  queue_.push_back(&mine);
  finished_.wait(lock, [&] { return mine.done || !busy_; });
  if (mine.done) return std::move(mine.status);

  busy_ = true;
  const std::vector<Entry*> batch = std::exchange(queue_, {});
  lock.unlock();
  // After a failed commit the next one rewrites and syncs the same frames of the write-ahead log,
  // so nothing acknowledged later rests on a sync of unknown outcome.
  const Status committed = Guarded(file_, [&] { return Commit(batch); });
  connection_->Rollback();
  lock.lock();

  for (Entry* entry : batch) {
    if (!committed) entry->status = committed;
    entry->done = true;
  }
  busy_ = false;
  finished_.notify_all();
  return std::move(mine.status);
}

Status GroupCommit::Commit(const std::vector<Entry*>& batch) {
  Connection& connection = *connection_;
  const bool shared = batch.size() > 1;
  connection.Run("BEGIN IMMEDIATE");
  for (Entry* entry : batch) {
    if (shared) connection.Run("SAVEPOINT entry");
    entry->status = Guarded(file_, [&] { return entry->body(connection); });
    if (!entry->status) {
      // On some errors SQLite rolls back the whole transaction by itself.
      if (!shared || !connection.InTransaction()) return entry->status;
      connection.Run("ROLLBACK TO entry");
    }
    if (shared) connection.Run("RELEASE entry");
  }
  connection.Run("COMMIT");
  return {};
}

}  // namespace paddock::sqlite
