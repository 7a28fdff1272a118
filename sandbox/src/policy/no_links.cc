#include "sandbox/src/policy/no_links.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <climits>

namespace paddock {
namespace {

Fd NotOpened(int error) {
  errno = error;
  return {};
}

// O_DIRECTORY also sets off an automount, as passing through would.
Fd StepInto(const Fd& parent, const char* name) {
  Fd directory(::openat(parent.get(), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (directory || errno != ENOTDIR) return directory;
  struct stat status{};
  if (::fstatat(parent.get(), name, &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  // A directory by now was something else a moment ago, and may have been a link.
  return NotOpened(S_ISLNK(status.st_mode) || S_ISDIR(status.st_mode) ? ELOOP : ENOTDIR);
}

}  // namespace

Fd OpenWithoutLinks(const std::string& path, int flags) {
  const open_how how{.flags = static_cast<unsigned>(O_PATH | O_CLOEXEC | flags),
                     .resolve = RESOLVE_NO_SYMLINKS};
  Fd fd(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
  // A filter cannot read this call's mode, so systemd's RestrictSUIDSGID= refuses it outright.
  if (fd || (errno != ENOSYS && errno != EPERM)) return fd;
  return WalkWithoutLinks(path, flags);
}

Fd WalkWithoutLinks(const std::string& path, int flags) {
  if (path.empty()) return NotOpened(ENOENT);
  if (path.size() >= PATH_MAX) return NotOpened(ENAMETOOLONG);
  Fd directory(::open(path.starts_with('/') ? "/" : ".", O_PATH | O_CLOEXEC));
  size_t start = 0;
  for (size_t end = 0; directory && (end = path.find('/', start)) != path.npos; start = end + 1) {
    if (end > start) directory = StepInto(directory, path.substr(start, end - start).c_str());
  }
  if (!directory || start == path.size()) return directory;

  Fd last(::openat(directory.get(), &path[start], O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!last || (flags & O_NOFOLLOW) != 0) return last;
  struct stat status{};
  if (::fstat(last.get(), &status) != 0) return {};
  return S_ISLNK(status.st_mode) ? NotOpened(ELOOP) : std::move(last);
}

}  // namespace paddock
