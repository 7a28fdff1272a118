#include "events/src/sqlite/lock_holder.h"

#include <sys/stat.h>

#include <optional>
#include <sstream>

#include <paddock/text.h>

#include "events/src/base/io.h"
#include "events/src/base/strings.h"
#include "events/src/sqlite/descriptors.h"

namespace paddock::sqlite {
namespace {

// The process with an exclusive lock on that byte. `locks` has lines such as
// "1: POSIX  ADVISORY  WRITE 4711 fe:00:1234 120 120". Their device is not always the one that
// stat gives, on btrfs for one, so the inode and the byte have to do.
std::optional<int> HolderOfByte(std::string_view locks, const std::string& file,
                                std::int64_t byte) {
  struct stat status = {};
  if (::stat(file.c_str(), &status) != 0) return std::nullopt;
  for (const std::string_view line : Split(locks, '\n')) {
    std::istringstream fields{std::string(line)};
    std::string skipped;
    std::string access;
    std::string inode;
    int pid = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;
    fields >> skipped >> skipped >> skipped >> access >> pid >> inode >> first >> last;
    if (fields && access == "WRITE" && pid > 0 && inode.ends_with(Cat(':', status.st_ino)) &&
        first <= byte && byte <= last) {
      return pid;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string LockHolder(std::string_view file) {
  // From sqlite.org/walformat.html and sqlite.org/fileformat.html.
  constexpr std::int64_t kWriteLockByte = 120;
  constexpr std::int64_t kPendingByte = 0x40000000;
  constexpr size_t kMostBytes = size_t{16} << 20U;
  const std::string locks = ReadFile("/proc/locks", kMostBytes).value_or("");
  std::optional<int> pid = HolderOfByte(locks, SideFile(std::string(file), "-shm"), kWriteLockByte);
  if (!pid) pid = HolderOfByte(locks, std::string(file), kPendingByte);
  if (!pid) return "another program";
  const Result<std::string> program = ReadFile(Cat("/proc/", *pid, "/comm"), kMostBytes);
  return Cat("process ", *pid, program ? Cat(" (", Printable(Trim(*program)), ')') : "");
}

}  // namespace paddock::sqlite
