#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "events/src/sqlite/descriptors.h"

namespace paddock::sqlite {

// Tells whether the log's files are still those that were opened, and changed by SQLite alone.
// For one thread at a time.
class FileWatch {
 public:
  // Watches only the name, as is enough for one who never writes.
  explicit FileWatch(std::string file);
  // `files` must outlive it.
  FileWatch(std::string file, const Descriptors& files);

  // What has happened to the log, such as "was replaced", if anything has.
  std::optional<std::string_view> Look();

  // Grows whenever a look finds that the database file has other content.
  std::int64_t generation() const { return generation_; }

 private:
  // A device and an inode.
  using Identity = std::array<std::uint64_t, 3>;

  // How far checkpoints have come. Nothing else of SQLite's writes to the database file.
  struct Backfill {
    std::uint64_t salt = 0;  // Changes when the write-ahead log starts over.
    std::uint32_t done = 0;
    std::uint32_t attempted = 0;
    bool operator==(const Backfill&) const = default;
  };

  Backfill ReadBackfill() const;
  bool WasOverwritten(std::int64_t modified);
  void SetWalAside(std::int64_t replaced_at) const;

  const std::string file_;
  const std::string wal_file_ = SideFile(file_, "-wal");
  const std::string index_file_ = SideFile(file_, "-shm");
  const Descriptors* files_ = nullptr;
  Identity database_{};
  Identity wal_{};
  Identity index_{};

  // The database file at the last look.
  std::int64_t modified_ = 0;
  std::optional<Backfill> backfill_;  // Absent if a checkpoint was under way.
  std::string first_pages_;
  std::int64_t generation_ = 0;
};

}  // namespace paddock::sqlite
