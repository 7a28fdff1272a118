#include "events/src/sqlite/descriptors.h"

#include <fcntl.h>

#include <charconv>

#include "events/src/base/fail.h"
#include "events/src/base/same_file.h"

namespace paddock::sqlite {

std::string SideFile(const std::string& file, std::string_view suffix) {
  std::error_code error;
  const fs::path target = fs::is_symlink(file, error) ? fs::canonical(file, error) : fs::path(file);
  return Cat(target, suffix);
}

Result<Descriptors> Descriptors::Of(const std::string& file) {
  struct stat database = {};
  struct stat index = {};
  Descriptors found;
  found.wal.Reset(::open(SideFile(file, "-wal").c_str(), O_RDWR | O_CLOEXEC));
  if (!found.wal || ::stat(file.c_str(), &database) != 0 ||
      ::stat(SideFile(file, "-shm").c_str(), &index) != 0) {
    return Fail(Code::kStorage, "the log ", file, " cannot be written: ", ErrnoText(errno),
                "; check the owner and mode of it and its directory");
  }
  std::error_code error;
  for (fs::directory_iterator it("/proc/self/fd", error), end; !error && it != end;
       it.increment(error)) {
    const std::string name = it->path().filename();
    int fd = -1;
    std::from_chars(name.data(), name.data() + name.size(), fd);
    struct stat status = {};
    if (::fstat(fd, &status) != 0 || (::fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR) continue;
    if (SameFile(status, database)) found.database = fd;
    if (SameFile(status, index)) found.index = fd;
    if (found.database >= 0 && found.index >= 0) return found;
  }
  if (error) return Fail(Code::kStorage, "cannot read /proc/self/fd: ", error.message());
  return Fail(Code::kStorage, "the log ", file,
              " cannot be written, or was replaced while in use; check its owner and mode, and "
              "restart this program");
}

}  // namespace paddock::sqlite
