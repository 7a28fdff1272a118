#include "engine/src/sessions/remove_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <memory>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/fd.h"

namespace paddock {
namespace {

// Each of these returns false, with errno set, if it fails.

template <typename Visit>
bool ForEachEntry(int directory, const Visit& visit) {
  Fd own(::openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  DIR* const stream = own ? ::fdopendir(own.get()) : nullptr;
  if (stream == nullptr) return false;
  static_cast<void>(own.Release());
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> closer(stream);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (const dirent* const entry = ::readdir(stream)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && !visit(entry->d_name) && errno != ENOENT) return false;
  }
  return true;
}

// Unlinks anything but a directory. A directory is opened to its owner and given to `descend`.
template <typename Descend>
bool UnlinkOr(int parent, const char* name, const Descend& descend) {
  struct stat info{};
  struct stat outer{};
  if (::fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0) return false;
  if (!S_ISDIR(info.st_mode)) return ::unlinkat(parent, name, 0) == 0;
  if (::fstat(parent, &outer) != 0) return false;
  if (info.st_dev != outer.st_dev) {
    errno = EXDEV;
    return false;
  }
  if ((info.st_mode & S_IRWXU) != S_IRWXU) ::fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
  return descend();
}

Fd OpenChild(int parent, const char* name) {
  return Fd(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Removes an entry of `top`, moving its subdirectories up into `top`. A tree of any depth thus
// comes down with a few descriptors and no recursion.
bool Flatten(int top, const char* name) {
  return UnlinkOr(top, name, [&] {
    const Fd directory = OpenChild(top, name);
    const auto move_up = [&](const char* inner) {
      return UnlinkOr(directory.get(), inner, [&] {
        return ::renameat(directory.get(), inner, top, RandomHex(12).c_str()) == 0;
      });
    };
    return directory && ForEachEntry(directory.get(), move_up) &&
           ::unlinkat(top, name, AT_REMOVEDIR) == 0;
  });
}

bool RemoveEntry(int parent, const char* name) {
  return UnlinkOr(parent, name, [&] {
    const Fd top = OpenChild(parent, name);
    if (!top) return false;
    for (bool found = true; std::exchange(found, false);) {
      const auto flatten = [&](const char* entry) {
        found = true;
        return Flatten(top.get(), entry);
      };
      if (!ForEachEntry(top.get(), flatten)) return false;
    }
    return ::unlinkat(parent, name, AT_REMOVEDIR) == 0;
  });
}

}  // namespace

Status RemoveTree(const fs::path& path) {
  const Fd parent(::open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if ((parent && RemoveEntry(parent.get(), path.filename().c_str())) || errno == ENOENT) return {};
  return FailErrno(Code::kStorage, "cannot remove ", path);
}

}  // namespace paddock
