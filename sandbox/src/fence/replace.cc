#include "sandbox/src/fence/replace.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/resource.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdio>
#include <span>

#include "events/src/base/crypto.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

int ErrnoOf(int result) { return result == 0 ? 0 : errno; }

int WriteFromStart(const Fd& file, std::string_view bytes) {
  // Going over this limit would raise SIGXFSZ, and so kill the host.
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur) return EFBIG;
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pwrite(file.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(done));
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += count;
  }
  return 0;
}

// The change has been made by now, so a failure here cannot be reported as "nothing changed".
void SyncDirectory(int directory) {
  const Fd readable(::openat(directory, ".", O_RDONLY | O_CLOEXEC));
  if (readable) ::fsync(readable.get());
}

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

int CopyAttributes(const Location& old, const struct stat& status, const Fd& file) {
  if (const Fd source = Reopen(old, O_RDONLY)) CopyExtendedAttributes(source, file);
  mode_t mode = status.st_mode & ALLPERMS;
  if (::fchown(file.get(), status.st_uid, -1) != 0) mode &= ~S_ISUID;
  if (::fchown(file.get(), -1, status.st_gid) != 0) mode &= ~S_ISGID;
  // Filesystems without modes, such as FAT, refuse.
  return ::fchmod(file.get(), mode) == 0 || errno == EPERM || errno == ENOTSUP ? 0 : errno;
}

int Fill(const Fd& file, const Location& place, std::string_view bytes) {
  if (const int error = WriteFromStart(file, bytes)) return error;
  if (place.status) {
    if (const int error = CopyAttributes(place, *place.status, file)) return error;
  }
  return ErrnoOf(::fsync(file.get()));
}

// Makes the finished file under the name `draft`. Where it can, it names the file only at the end,
// so that a crash leaves no litter.
int MakeDraft(int directory, const std::string& draft, const Location& place,
              std::string_view bytes) {
  const mode_t mode = place.status ? 0600 : 0666;
  if (const Fd file{::openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)}) {
    if (const int error = Fill(file, place, bytes)) return error;
    const std::string self = Cat("/proc/self/fd/", file.get());
    if (::linkat(AT_FDCWD, self.c_str(), directory, draft.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return 0;
  }
  const Fd file(::openat(directory, draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  return file ? Fill(file, place, bytes) : errno;
}

int Install(int directory, const Location& place, std::string_view bytes) {
  const std::string draft = Cat(".paddock-", RandomHex(8));
  int error = MakeDraft(directory, draft, place, bytes);
  if (error == 0) {
    error = ErrnoOf(::renameat(directory, draft.c_str(), directory, place.names.back().c_str()));
  }
  if (error != 0) ::unlinkat(directory, draft.c_str(), 0);
  return error;
}

// Makes the missing parents, and takes back those that it made if the file cannot be installed.
int InstallBeneath(const Location& place, std::string_view bytes) {
  struct Parent {
    int above;
    const char* name;
    bool made;
    Fd directory;
  };
  std::vector<Parent> parents;
  int directory = place.directory.get();
  int error = 0;
  for (const std::string& name : std::span(place.names).first(place.names.size() - 1)) {
    const int made = ErrnoOf(::mkdirat(directory, name.c_str(), 0777));
    Fd next(::openat(directory, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!next) error = made == 0 || made == EEXIST ? errno : made;
    parents.push_back({directory, name.c_str(), made == 0, std::move(next)});
    directory = parents.back().directory.get();
    if (error != 0) break;
  }
  if (error == 0) error = Install(directory, place, bytes);
  if (error == 0) SyncDirectory(directory);
  for (; !parents.empty(); parents.pop_back()) {
    const Parent& parent = parents.back();
    if (parent.made && error == 0) SyncDirectory(parent.above);
    if (parent.made && error != 0) ::unlinkat(parent.above, parent.name, AT_REMOVEDIR);
  }
  return error;
}

}  // namespace

int ReplaceFile(const Location& place, std::string_view bytes) {
  if (!place.status) return InstallBeneath(place, bytes);
  // A rename asks only the directory, and would override a file that was made read-only.
  const char* name = place.names.back().c_str();
  if (::faccessat(place.directory.get(), name, W_OK, AT_EACCESS) != 0 && errno != ENOENT) {
    return errno;
  }
  const int error = InstallBeneath(place, bytes);
  // A closed or sticky directory, or a file that is a mount point.
  const bool name_is_fixed = error == EACCES || error == EPERM || error == EBUSY || error == EROFS;
  return name_is_fixed ? OverwriteFile(place, bytes) : error;
}

int OverwriteFile(const Location& place, std::string_view bytes) {
  const Fd file = Reopen(place, O_RDWR);
  struct stat before{};
  if (!file || ::fstat(file.get(), &before) != 0) return errno;
  std::string covered(bytes.size(), '\0');
  const ssize_t count = ::pread(file.get(), covered.data(), covered.size(), 0);
  if (count < 0) return errno;
  covered.resize(count);

  int error = WriteFromStart(file, bytes);
  if (error == 0) error = ErrnoOf(::fsync(file.get()));
  if (error == 0) error = ErrnoOf(::ftruncate(file.get(), static_cast<off_t>(bytes.size())));
  // The old bytes still have their blocks, so a full disk does not stop them from going back.
  if (error != 0 && ::ftruncate(file.get(), before.st_size) == 0) WriteFromStart(file, covered);
  ::fsync(file.get());
  return error;
}

int RemoveFile(const Location& place) {
  if (::unlinkat(place.directory.get(), place.names.back().c_str(), 0) != 0) return errno;
  SyncDirectory(place.directory.get());
  return 0;
}

}  // namespace paddock
