#include "events/src/sqlite/file_watch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

namespace paddock::sqlite {
namespace {

struct FileFacts {
  bool missing = false;
  bool known = false;  // A failure such as ENOMEM says nothing about the file.
  std::array<std::uint64_t, 3> identity{};
  std::int64_t modified = 0;
  std::int64_t changed = 0;

  bool IsOtherThan(const std::array<std::uint64_t, 3>& other) const {
    return missing || (known && identity != other);
  }
};

std::int64_t Nanoseconds(const statx_timestamp& time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
                                   time.tv_nsec);
}

// Times only where they are wanted: asking makes the kernel record finer ones at the next write.
FileFacts Examine(int fd, const std::string& path, unsigned times = 0) {
  struct statx status = {};
  if (::statx(fd, path.c_str(), AT_EMPTY_PATH, STATX_INO | times, &status) != 0) {
    return {.missing = errno == ENOENT || errno == ENOTDIR};
  }
  return {.known = true,
          .identity = {status.stx_dev_major, status.stx_dev_minor, status.stx_ino},
          .modified = Nanoseconds(status.stx_mtime),
          .changed = Nanoseconds(status.stx_ctime)};
}

}  // namespace

FileWatch::FileWatch(std::string file)
    : file_(std::move(file)), database_(Examine(AT_FDCWD, file_).identity) {}

FileWatch::FileWatch(std::string file, const Descriptors& files)
    : file_(std::move(file)),
      files_(&files),
      database_(Examine(files.database, "").identity),
      wal_(Examine(files.wal.get(), "").identity),
      index_(Examine(files.index, "").identity) {}

std::optional<std::string_view> FileWatch::Look() {
  const FileFacts database = Examine(AT_FDCWD, file_, STATX_MTIME | STATX_CTIME);
  if (database.missing) return "was removed or moved";
  if (!database.known) return std::nullopt;
  const bool writes = files_ != nullptr;
  if (database.identity != database_ || (writes && WasOverwritten(database.modified))) {
    if (writes) SetWalAside(database.changed);
    return "was replaced";
  }
  if (writes && (Examine(AT_FDCWD, wal_file_).IsOtherThan(wal_) ||
                 Examine(AT_FDCWD, index_file_).IsOtherThan(index_))) {
    return "lost its -wal or -shm file";
  }
  return std::nullopt;
}

// The offsets are from sqlite.org/walformat.html.
FileWatch::Backfill FileWatch::ReadBackfill() const {
  std::array<char, 136> header{};
  Backfill backfill;
  if (::pread(files_->index, header.data(), header.size(), 0) != std::ssize(header)) return {};
  std::memcpy(&backfill.salt, &header[32], sizeof backfill.salt);
  std::memcpy(&backfill.done, &header[96], sizeof backfill.done);
  std::memcpy(&backfill.attempted, &header[128], sizeof backfill.attempted);
  return backfill;
}

// A copy over the file keeps its inode. It shows as new content with no checkpoint to explain it.
bool FileWatch::WasOverwritten(std::int64_t modified) {
  // These hold the header and the counter of events, which any two states of the log differ in.
  constexpr size_t kFirstPagesBytes = size_t{32} << 10U;
  constexpr size_t kWriteVersionOffset = 18;
  constexpr char kWalVersion = 2;
  const Backfill before = ReadBackfill();
  if (modified == modified_ && before == backfill_) return false;

  std::string pages(kFirstPagesBytes, '\0');
  const ssize_t size = ::pread(files_->database, pages.data(), pages.size(), 0);
  if (size < 0) return false;
  const bool settled = before.done == before.attempted && before == ReadBackfill();
  const bool unexplained = settled && before == backfill_ && pages != first_pages_;
  if (unexplained || pages[kWriteVersionOffset] != kWalVersion) return true;

  if (pages != first_pages_) ++generation_;
  modified_ = modified;
  backfill_ = settled ? std::optional(before) : std::nullopt;
  first_pages_ = std::move(pages);
  return false;
}

// SQLite would lay the old log's last commits over the new one, and so corrupt it. A write-ahead
// log that has been written since then is somebody's, and stays.
void FileWatch::SetWalAside(std::int64_t replaced_at) const {
  const FileFacts wal = Examine(AT_FDCWD, wal_file_, STATX_MTIME);
  const bool stale = wal.identity == wal_ && wal.modified <= replaced_at;
  if (!stale || std::rename(wal_file_.c_str(), (wal_file_ + ".old").c_str()) != 0) return;
  if (Examine(AT_FDCWD, index_file_).identity == index_) ::unlink(index_file_.c_str());
}

}  // namespace paddock::sqlite
