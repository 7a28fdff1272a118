#pragma once

#include <atomic>
#include <cstdint>

#include "events/src/base/paths.h"
#include "events/src/log/store.h"
#include "events/src/sqlite/descriptors.h"

namespace paddock::sqlite {

// Disk space that only writes of Priority::kStop may use.
//
// Space that is freed goes to whoever asks first, such as the job that filled the disk. So the
// room is allocated ahead in the very files that will need it, beyond their ends: two units in the
// write-ahead log, and one in the database for a checkpoint to move the pages to. A normal write
// fails if it cannot leave that much.
//
// A spare file of four units is given up piece by piece where that is not enough: to make the
// write-ahead log and its index when no process has them open, and on a filesystem that cannot
// allocate ahead.
//
// For the thread that writes, bar SpendSpare.
class Reserve {
 public:
  explicit Reserve(fs::path directory) : directory_(std::move(directory)) {}

  // Until then it keeps no room in the log's files.
  void Attach(const Descriptors& files);

  // A mebibyte, or less on a small disk.
  std::int64_t unit() const { return unit_; }
  std::int64_t FreeBytes() const;
  // Whether the disk is far from full.
  bool Plentiful() const;

  // Starts a transaction. Other processes may have cut the files since the last.
  void Begin(Priority priority);
  Priority priority() const { return priority_; }
  // Whether, since Begin, the room could not be kept up.
  bool ran_short() const { return ran_short_; }

  // Each keeps the room ahead of a file that is to hold `bytes`, and returns whether it may.
  bool AdmitToWal(std::int64_t bytes) { return Admit(wal_, bytes + 2 * unit_); }
  bool AdmitToDatabase(std::int64_t bytes) { return Admit(database_, bytes + unit_); }
  // Cutting a file frees what was allocated beyond its end.
  void NoteTruncation() { wal_.checked = database_.checked = false; }

  // Frees a piece of the spare file. Returns false if there is none left. Thread-safe.
  bool SpendSpare();
  // Makes the spare file whole, as far as there is space, if there is reason to think it is not.
  void RefillSpare();

 private:
  struct Allocation {
    int fd = -1;
    std::int64_t bytes = 0;   // How far the file is known to be allocated,
    std::int64_t blocks = 0;  // and how many blocks it had then.
    bool checked = false;     // In this transaction.
  };

  bool Admit(Allocation& file, std::int64_t bytes);
  fs::path spare_file() const { return directory_ / "reserve"; }

  const fs::path directory_;
  std::int64_t unit_ = 0;
  Allocation database_;
  Allocation wal_;
  Priority priority_ = Priority::kNormal;
  bool ran_short_ = false;
  std::atomic<bool> spare_in_doubt_ = true;
};

}  // namespace paddock::sqlite
