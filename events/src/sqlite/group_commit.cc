#include "events/src/sqlite/group_commit.h"

#include <sqlite3.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "events/src/base/fail.h"

namespace paddock::sqlite {

// The files of a lost log's name are another log's, which closing must leave alone.
GroupCommit::~GroupCommit() {
  if (continuity_.CheckFiles()) connection_->CheckpointOnClose();
}

Status GroupCommit::Write(const Body& body, Priority priority) { return Submit({body, priority}); }

Status GroupCommit::Borrow(const Body& body, Priority priority) {
  return Submit({body, priority, /*borrows=*/true});
}

Status GroupCommit::Submit(Entry mine) {
  if (continuity_.lost()) return continuity_.CheckFiles();
  std::unique_lock lock(mutex_);
  queue_.push_back(&mine);
  while (true) {
    finished_.wait(lock, [&] { return mine.done || !busy_; });
    if (mine.done) return std::move(mine.status);

    busy_ = true;
    const Batch batch = TakeBatch();
    lock.unlock();
    const Status ran = Run(batch);
    lock.lock();

    for (Entry* entry : batch) {
      if (!ran) entry->status = ran;
      entry->done = true;
    }
    busy_ = false;
    finished_.notify_all();
  }
}

GroupCommit::Batch GroupCommit::TakeBatch() {
  auto end = std::ranges::find_if(queue_, &Entry::borrows);
  if (end == queue_.begin()) ++end;
  // Near a full disk the stops go first and alone: no other write may fail them or use their room.
  const auto stops = [](const Entry* entry) { return entry->priority == Priority::kStop; };
  const auto count = std::count_if(queue_.begin(), end, stops);
  if (count > 0 && count < end - queue_.begin() && !reserve_.Plentiful()) {
    end = std::stable_partition(queue_.begin(), end, stops);
  }
  Batch batch(queue_.begin(), end);
  queue_.erase(queue_.begin(), end);
  return batch;
}

Status GroupCommit::Run(const Batch& batch) {
  const bool stops = std::ranges::count(batch, Priority::kStop, &Entry::priority) > 0;
  reserve_.Begin(stops ? Priority::kStop : Priority::kNormal);
  // After a failed commit the next one rewrites and syncs the same frames of the write-ahead log,
  // so nothing acknowledged later rests on a sync of unknown outcome.
  Status status = Guarded(file_, [&] {
    if (!batch[0]->borrows) return Commit(batch);
    return continuity_.CheckFiles().and_then([&] { return batch[0]->body(*connection_); });
  });
  connection_->Rollback();
  // What went into a log that was lost meanwhile is not logged.
  TRY(continuity_.CheckFiles());
  if (reserve_.ran_short()) {
    // So that the next commit reuses the same room.
    std::ignore = Guarded(file_, [&] {
      connection_->Checkpoint(SQLITE_CHECKPOINT_RESTART);
      return Status();
    });
  } else if (status) {
    reserve_.RefillSpare();
  }
  return status;
}

Status GroupCommit::Commit(const Batch& batch) {
  Connection& connection = *connection_;
  const bool shared = batch.size() > 1;
  connection.Run("BEGIN IMMEDIATE");
  Continuity::Mark mark = TRY(continuity_.Check(connection));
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
  if (!reserve_.AdmitToDatabase(connection.Bytes())) {
    return tl::unexpected(Connection::Explain({sqlite3_errstr(SQLITE_FULL), SQLITE_FULL}, file_));
  }
  continuity_.Advance(connection, mark);
  connection.Run("COMMIT");
  continuity_.Remember(mark);
  return {};
}

}  // namespace paddock::sqlite
