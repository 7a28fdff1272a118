#include "sandbox/src/policy/location.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>
#include <climits>

#include "events/src/base/strings.h"
#include "sandbox/src/policy/no_links.h"

namespace paddock {
namespace {

constexpr size_t kMaxLinksFollowed = 40;  // As in the kernel.

// Their files look regular, but reading one may block, have an effect or show the engine's memory.
bool IsKernelFilesystem(int fd) {
  constexpr std::uint32_t kConfigfs = 0x62656570;
  constexpr auto kTypes = std::to_array<std::uint32_t>(
      {PROC_SUPER_MAGIC, SYSFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, DEBUGFS_MAGIC,
       TRACEFS_MAGIC, SECURITYFS_MAGIC, SELINUX_MAGIC, BPF_FS_MAGIC, EFIVARFS_MAGIC, PSTOREFS_MAGIC,
       BINFMTFS_MAGIC, NSFS_MAGIC, kConfigfs});
  struct statfs filesystem{};
  return ::fstatfs(fd, &filesystem) == 0 &&
         Contains(kTypes, static_cast<std::uint32_t>(filesystem.f_type));
}

class PathWalk {
 public:
  PathWalk(LastLink last_link, const View& view) : last_link_(last_link), view_(view) {}

  Location Run(const fs::path& path) && {
    Push(path.native());
    if (path.native().size() >= PATH_MAX) place_.error = ENAMETOOLONG;
    while (!pending_.empty() && place_.error == 0) {
      const std::string name = std::move(pending_.back());
      pending_.pop_back();
      place_.error = Step(name);
    }
    place_.directory_path = place_.path;
    for (const std::string& name : place_.names) place_.path /= name;
    for (size_t i = pending_.size(); i > 0; --i) place_.path /= pending_[i - 1];
    place_.path = Normal(place_.path);
    if (place_.error == 0 && place_.names.empty()) place_.status = trail_.back();
    return std::move(place_);
  }

 private:
  // Puts the names of `text` before those still to be walked.
  void Push(std::string_view text) {
    if (text.ends_with('/')) pending_.emplace_back(".");
    const std::vector<std::string_view> names = Split(text, '/');
    for (size_t i = names.size(); i > 0; --i) {
      if (!names[i - 1].empty()) pending_.emplace_back(names[i - 1]);
    }
    if (!text.starts_with('/')) return;
    place_.path = "/";
    place_.directory.Reset(::open("/", O_PATH | O_CLOEXEC));
    trail_.resize(1);
    if (!place_.directory || ::fstat(place_.directory.get(), trail_.data()) != 0) {
      place_.error = errno;
    }
  }

  // Each of these returns an errno, or 0.
  int Step(const std::string& name) {
    if (name == ".") return pending_.empty() && !place_.names.empty() ? ENOENT : 0;
    if (name == "..") return Ascend();
    place_.names.push_back(name);
    if (place_.names.size() > 1) return 0;
    if (place_.path.native().size() + name.size() >= PATH_MAX) return ENAMETOOLONG;

    Fd entry = Open(name);
    struct stat status{};
    if (!entry || ::fstat(entry.get(), &status) != 0) return errno == ENOENT ? 0 : errno;
    if (status.st_dev != trail_.back().st_dev && IsKernelFilesystem(entry.get())) {
      place_.kernel_files = true;
      return EPERM;
    }
    if (S_ISDIR(status.st_mode)) {
      place_.names.clear();
      place_.path /= name;
      place_.directory = std::move(entry);
      trail_.push_back(status);
      return 0;
    }
    if (S_ISLNK(status.st_mode) && (last_link_ == LastLink::kFollow || !pending_.empty())) {
      return Follow(entry, status);
    }
    if (!pending_.empty()) return ENOTDIR;
    place_.entry = std::move(entry);
    place_.status = status;
    return 0;
  }

  Fd Open(const std::string& name) const {
    if (!view_.sources.empty()) {
      const fs::path path = place_.path / name;
      if (const auto found = view_.sources.find(path); found != view_.sources.end())
        return OpenWithoutLinks(found->second, O_NOFOLLOW);
      errno = ENOENT;
      if (!view_.Has(path)) return {};
    }
    return Fd(::openat(place_.directory.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }

  int Ascend() {
    if (!place_.names.empty()) {
      place_.names.pop_back();
      return Step(".");
    }
    if (trail_.size() == 1) return 0;
    if (view_.sources.contains(place_.path)) {  // Its parent on the host is another.
      const fs::path parent = place_.path.parent_path();
      Push(parent.native());
      return place_.error;
    }
    trail_.pop_back();
    place_.path = place_.path.parent_path();
    Fd parent(::openat(place_.directory.get(), "..", O_PATH | O_CLOEXEC));
    struct stat status{};
    if (!parent || ::fstat(parent.get(), &status) != 0) return errno;
    place_.directory = std::move(parent);
    // Had the directory been moved meanwhile, its parent would not be the one that `path` names.
    return SameFile(status, trail_.back()) ? 0 : ESTALE;
  }

  int Follow(const Fd& link, const struct stat& status) {
    if (place_.links.size() == kMaxLinksFollowed) return ELOOP;
    // The kernel's own rule against links that other users plant in places such as /tmp.
    const struct stat& directory = trail_.back();
    const bool shared = (directory.st_mode & (S_ISVTX | S_IWOTH)) == (S_ISVTX | S_IWOTH);
    const bool foreign = status.st_uid != ::geteuid() && status.st_uid != directory.st_uid;
    if (pending_.empty() && shared && foreign) return EACCES;

    std::array<char, PATH_MAX> target{};
    const ssize_t size = ::readlinkat(link.get(), "", target.data(), target.size());
    if (size < 0) return errno;
    place_.links.push_back(place_.path / place_.names.back());
    place_.names.clear();
    Push({target.data(), static_cast<size_t>(size)});
    return place_.error;
  }

  LastLink last_link_;
  const View& view_;
  Location place_;                    // Until the end, its path is that of its directory.
  std::vector<std::string> pending_;  // The next name is last.
  std::vector<struct stat> trail_;    // The directories from the root to the present one.
};

}  // namespace

Location Locate(const fs::path& path, LastLink last_link, const View& view) {
  return PathWalk(last_link, view).Run("/" / path);
}

Fd Reopen(const Location& place, int flags) {
  flags |= O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  Fd file(::open(Cat("/proc/self/fd/", place.entry.get()).c_str(), flags));
  if (file || errno != ENOENT) return file;
  // With no /proc the name has to serve, and may have been given to another file.
  file.Reset(::openat(place.directory.get(), place.names.back().c_str(), flags | O_NOFOLLOW));
  struct stat status{};
  if (file && (::fstat(file.get(), &status) != 0 || !SameFile(status, *place.status))) {
    file.Reset();
    errno = ESTALE;
  }
  return file;
}

}  // namespace paddock
