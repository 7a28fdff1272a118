#include "events/src/sqlite/reserve.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace paddock::sqlite {
namespace {

constexpr std::int64_t kMebibyte = std::int64_t{1} << 20U;
constexpr std::int64_t kSparePiece = std::int64_t{64} << 10U;
constexpr std::int64_t kStatBlock = 512;

struct Extent {
  std::int64_t size = 0;
  std::int64_t blocks = 0;
};

// Asking for a file's times as well would make the kernel record finer ones at the next write.
Extent ExtentOf(int fd) {
  struct statx status = {};
  ::statx(fd, "", AT_EMPTY_PATH, STATX_SIZE | STATX_BLOCKS, &status);
  return {static_cast<std::int64_t>(status.stx_size), static_cast<std::int64_t>(status.stx_blocks)};
}

// Going past that limit raises SIGXFSZ.
bool WithinFileSizeLimit(std::int64_t bytes) {
  rlimit limit = {};
  return ::getrlimit(RLIMIT_FSIZE, &limit) != 0 || std::cmp_less_equal(bytes, limit.rlim_cur);
}

// Fails only for want of space: where room cannot be kept at all, the log works without.
bool AllocateAhead(int fd, std::int64_t bytes) {
  const std::int64_t size = ExtentOf(fd).size;
  if (bytes <= size || !WithinFileSizeLimit(bytes)) return true;
  while (::fallocate(fd, FALLOC_FL_KEEP_SIZE, size, bytes - size) != 0) {
    if (errno != EINTR) return errno != ENOSPC && errno != EDQUOT;
  }
  return true;
}

}  // namespace

void Reserve::Attach(const Descriptors& files) {
  database_.fd = files.database;
  wal_.fd = files.wal.get();
  struct statvfs disk = {};
  ::statvfs(directory_.c_str(), &disk);
  const auto size = static_cast<std::int64_t>(disk.f_blocks * disk.f_frsize);
  unit_ = size == 0 ? kMebibyte : std::clamp(size / 32, kSparePiece, kMebibyte);
}

std::int64_t Reserve::FreeBytes() const {
  struct statvfs disk = {};
  ::statvfs(directory_.c_str(), &disk);
  return static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize);
}

// A quota shows only in a failed allocation.
bool Reserve::Plentiful() const { return !ran_short_ && FreeBytes() >= 256 * kMebibyte; }

void Reserve::Begin(Priority priority) {
  priority_ = priority;
  ran_short_ = false;
  NoteTruncation();
}

bool Reserve::Admit(Allocation& file, std::int64_t bytes) {
  if (file.fd < 0) return true;
  if (!std::exchange(file.checked, true)) {
    const std::int64_t blocks = ExtentOf(file.fd).blocks;
    file.bytes = std::max(blocks < file.blocks ? 0 : file.bytes, blocks * kStatBlock);
    file.blocks = blocks;
  }
  if (bytes <= file.bytes) return true;
  if (priority_ == Priority::kStop && ran_short_) return true;

  const std::int64_t wanted = bytes + unit_ / 4;  // So that few commits have to allocate.
  if (!AllocateAhead(file.fd, wanted)) {
    ran_short_ = true;
    spare_in_doubt_ = true;
    return priority_ == Priority::kStop;
  }
  file.bytes = wanted;
  file.blocks = ExtentOf(file.fd).blocks;
  spare_in_doubt_ = true;  // Often enough to notice what other processes have spent.
  return true;
}

bool Reserve::SpendSpare() {
  const Fd spare(::open(spare_file().c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
  const std::int64_t size = spare ? ExtentOf(spare.get()).size : 0;
  spare_in_doubt_ = true;
  return size > 0 && ::ftruncate(spare.get(), std::max<std::int64_t>(size - kSparePiece, 0)) == 0;
}

void Reserve::RefillSpare() {
  const std::int64_t whole = 4 * unit_;
  if (!spare_in_doubt_.exchange(false) || !WithinFileSizeLimit(whole)) return;
  const Fd spare(::open(spare_file().c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!spare) return;
  for (std::int64_t size = ExtentOf(spare.get()).size; size < whole; size += kSparePiece) {
    if (::posix_fallocate(spare.get(), size, kSparePiece) != 0) return;
  }
}

}  // namespace paddock::sqlite
