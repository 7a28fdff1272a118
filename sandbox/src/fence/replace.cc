#include "sandbox/src/fence/replace.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/resource.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdio>
#include <deque>
#include <ranges>

#include "events/src/base/crypto.h"
#include "events/src/base/io.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

int ErrnoOf(int result) { return result == 0 ? 0 : errno; }

void CopyExtendedAttributes(const Fd& from, const Fd& to) {
  ::fremovexattr(to.get(), "system.posix_acl_access");  // Inherited from the directory.
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t size = ::flistxattr(from.get(), names.data(), names.size());
  if (size <= 0) return;
  names.resize(size - 1);
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const std::string_view piece : Split(names, '\0')) {
    const std::string name(piece);
    if (name == "security.capability") continue;  // Any write would have dropped it.
    const ssize_t length = ::fgetxattr(from.get(), name.c_str(), value.data(), value.size());
    if (length >= 0) ::fsetxattr(to.get(), name.c_str(), value.data(), length, 0);
  }
}

int Fill(const Fd& file, const Location* like, std::string_view bytes) {
  if (const int error = WriteAt(file, 0, bytes)) return error;
  if (like != nullptr) {
    if (const int error = CopyAttributes(*like, file)) return error;
  }
  return ErrnoOf(::fsync(file.get()));
}

// Makes the finished file under the name `draft`. Where it can, it names the file only at the end,
// so that a crash leaves no litter.
int MakeDraft(int directory, const std::string& draft, const Location* like,
              std::string_view bytes) {
  const mode_t mode = like != nullptr ? 0600 : 0666;
  if (const Fd file{::openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)}) {
    if (const int error = Fill(file, like, bytes)) return error;
    const std::string self = Cat("/proc/self/fd/", file.get());
    if (::linkat(AT_FDCWD, self.c_str(), directory, draft.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return 0;
  }
  const Fd file(::openat(directory, draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  return file ? Fill(file, like, bytes) : errno;
}

// A closed or sticky directory, or a file that is a mount point.
bool NameIsFixed(int error) {
  return error == EACCES || error == EPERM || error == EBUSY || error == EROFS;
}

// One change, in steps that can be taken back. Each step returns an errno, or 0.
class StagedChange {
 public:
  explicit StagedChange(const Replacement& change) : change_(change) {}

  // Does all that needs room on the disk, and touches no existing file.
  int Prepare() {
    if (!change_.bytes) return 0;
    // A rename asks only the directory, and would override a file that was made read-only.
    if (regular_ && ::faccessat(directory_, name_, W_OK, AT_EACCESS) != 0 && errno != ENOENT) {
      return errno;
    }
    if (in_place_) return 0;
    if (const int error = MakeParents()) return error;
    const int error = MakeDraft(directory_, spare_, change_.like, *change_.bytes);
    in_place_ = regular_ && NameIsFixed(error);
    return in_place_ ? 0 : error;
  }

  // The `last` change is never undone, and so need not keep what it replaces.
  int Apply(bool last) {
    int error = in_place_ ? 0 : ChangeName(last);
    // Some filesystems, such as NFS, cannot exchange two names.
    if (regular_ && change_.bytes && (NameIsFixed(error) || error == EINVAL)) in_place_ = true;
    if (in_place_) error = Overwrite(last);
    applied_ = error == 0;
    return error;
  }

  int Undo() {
    if (!std::exchange(applied_, false)) return 0;
    if (in_place_) return OverwriteFile(place_, overwritten_);
    if (!place_.status) return ErrnoOf(::unlinkat(directory_, name_, 0));
    spare_is_needed_ = ::renameat(directory_, spare_.c_str(), directory_, name_) != 0;
    return spare_is_needed_ ? errno : 0;
  }

  void Finish() {
    if (!spare_is_needed_) ::unlinkat(directory_, spare_.c_str(), 0);
    SyncDirectory(directory_);
    for (const Parent& parent : parents_ | std::views::reverse) {
      if (parent.made && applied_) SyncDirectory(parent.above);
      if (parent.made && !applied_) ::unlinkat(parent.above, parent.name, AT_REMOVEDIR);
    }
  }

 private:
  struct Parent {
    int above;
    const char* name;
    bool made;
    Fd directory;
  };

  int MakeParents() {
    for (const std::string& name : std::span(place_.names).first(place_.names.size() - 1)) {
      const int made = ErrnoOf(::mkdirat(directory_, name.c_str(), 0777));
      Fd next(::openat(directory_, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
      const int error = made == 0 || made == EEXIST ? errno : made;
      parents_.push_back({directory_, name.c_str(), made == 0, std::move(next)});
      if (!parents_.back().directory) return error;
      directory_ = parents_.back().directory.get();
    }
    return 0;
  }

  int ChangeName(bool last) const {
    if (!change_.bytes) {
      return ErrnoOf(last ? ::unlinkat(directory_, name_, 0)
                          : ::renameat(directory_, name_, directory_, spare_.c_str()));
    }
    const unsigned flags = place_.status && !last ? RENAME_EXCHANGE : 0;
    return ErrnoOf(::renameat2(directory_, spare_.c_str(), directory_, name_, flags));
  }

  int Overwrite(bool last) {
    if (!last) {
      const Fd file = Reopen(place_, O_RDONLY);
      if (!file) return errno;
      Result<std::string> old = ReadAll(file.get(), place_.status->st_size);
      if (!old) return EIO;
      overwritten_ = *std::move(old);
    }
    return OverwriteFile(place_, *change_.bytes);
  }

  const Replacement& change_;
  const Location& place_ = change_.place;
  const char* const name_ = place_.names.back().c_str();
  const bool regular_ = place_.status && S_ISREG(place_.status->st_mode);
  // The name of the new file until it is applied, and then of the old one.
  const std::string spare_ = Cat(".paddock-", RandomHex(8));
  int directory_ = place_.directory.get();
  std::vector<Parent> parents_;
  std::string overwritten_;
  bool in_place_ = change_.in_place;
  bool applied_ = false;
  bool spare_is_needed_ = false;
};

}  // namespace

int WriteAt(const Fd& file, size_t offset, std::string_view bytes) {
  // Going over this limit would raise SIGXFSZ, and so kill the host.
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur)
    return EFBIG;
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(file.get(), bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += count;
  }
  return 0;
}

void SyncDirectory(int directory) {
  const Fd readable(::openat(directory, ".", O_RDONLY | O_CLOEXEC));
  if (readable) ::fsync(readable.get());
}

int CopyAttributes(const Location& old, const Fd& file) {
  const struct stat& status = *old.status;
  if (const Fd source = Reopen(old, O_RDONLY)) CopyExtendedAttributes(source, file);
  mode_t mode = status.st_mode & ALLPERMS;
  if (::fchown(file.get(), status.st_uid, -1) != 0) mode &= ~S_ISUID;
  if (::fchown(file.get(), -1, status.st_gid) != 0) mode &= ~S_ISGID;
  // systemd's RestrictSUIDSGID= refuses a mode with a set-id bit, and the rest is still to be kept.
  if (::fchmod(file.get(), mode) == 0 || ::fchmod(file.get(), mode & ~(S_ISUID | S_ISGID)) == 0) {
    return 0;
  }
  return errno == EPERM || errno == ENOTSUP ? 0 : errno;  // FAT, for one, has no modes.
}

std::optional<ReplacementFailure> ReplaceFiles(std::span<const Replacement> changes) {
  std::deque<StagedChange> staged;
  std::optional<ReplacementFailure> failure;
  for (size_t i = 0; i < changes.size() && !failure; ++i) {
    if (const int error = staged.emplace_back(changes[i]).Prepare()) failure = {i, error};
  }
  for (size_t i = 0; i < changes.size() && !failure; ++i) {
    if (const int error = staged[i].Apply(i + 1 == changes.size())) failure = {i, error};
  }
  for (StagedChange& change : staged | std::views::reverse) {
    if (failure && change.Undo() != 0) failure->undone = false;
  }
  for (StagedChange& change : staged | std::views::reverse) change.Finish();
  return failure;
}

int AppendToFile(const Location& place, std::string_view bytes) {
  const Fd file = Reopen(place, O_WRONLY);
  struct stat before{};
  if (!file || ::fstat(file.get(), &before) != 0) return errno;
  int error = WriteAt(file, before.st_size, bytes);
  if (error == 0) error = ErrnoOf(::fsync(file.get()));
  if (error != 0 && ::ftruncate(file.get(), before.st_size) == 0) ::fsync(file.get());
  return error;
}

int OverwriteFile(const Location& place, std::string_view bytes) {
  const Fd file = Reopen(place, O_RDWR);
  struct stat before{};
  if (!file || ::fstat(file.get(), &before) != 0) return errno;
  std::string covered(bytes.size(), '\0');
  const ssize_t count = ::pread(file.get(), covered.data(), covered.size(), 0);
  if (count < 0) return errno;
  covered.resize(count);

  int error = WriteAt(file, 0, bytes);
  if (error == 0) error = ErrnoOf(::fsync(file.get()));
  if (error == 0) error = ErrnoOf(::ftruncate(file.get(), static_cast<off_t>(bytes.size())));
  // The old bytes still have their blocks, so a full disk does not stop them from going back.
  if (error != 0 && ::ftruncate(file.get(), before.st_size) == 0)
    std::ignore = WriteAt(file, 0, covered);
  ::fsync(file.get());
  return error;
}

}  // namespace paddock
