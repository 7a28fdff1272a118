#include "sandbox/src/fence/entry.h"

#include <fcntl.h>

#include <cstdio>

#include "events/src/base/fail.h"
#include "sandbox/src/fence/replace.h"

namespace paddock {
namespace {

Status StatusOfErrno(int error) {
  return error == 0 ? Status() : Fail(Code::kIoError, ErrnoText(error));
}

Status StatusOfSyscall(int result) { return StatusOfErrno(result == 0 ? 0 : errno); }

// `file` may be an O_PATH descriptor, which fchmod does not take.
Status SetModeOf(const Fd& file, mode_t mode) {
  return StatusOfSyscall(::chmod(Cat("/proc/self/fd/", file.get()).c_str(), mode));
}

}  // namespace

Result<DirectoryEntry> DirectoryEntry::Open(const Fence& fence, const fs::path& path,
                                            std::string draft, bool durable) {
  Permit permit = TRY(fence.RequestExactly(path));
  if (!fence.Writable(path.parent_path()))
    return Fail(Code::kFsSandboxDenied, "the sandbox's policy protects its directory");
  Location parent = Locate(path.parent_path(), LastLink::kKeep, fence.view());
  if (!parent.links.empty() || !parent.status || !parent.names.empty())
    return Fail(Code::kNotFound, "its directory is gone");
  return DirectoryEntry(std::move(permit), std::move(parent), std::move(draft), durable);
}

DirectoryEntry::DirectoryEntry(Permit permit, Location parent, std::string draft, bool durable)
    : permit_(std::move(permit)),
      parent_(std::move(parent)),
      name_(place().path.filename()),
      draft_(std::move(draft)),
      durable_(durable) {}

Status DirectoryEntry::PutFile(mode_t mode,
                               const std::function<Status(const Sink&)>& source) const {
  const Fd file(
      ::openat(directory(), draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) return StatusOfErrno(errno);
  return Publish([&]() -> Status {
    size_t size = 0;
    TRY(source([&](std::string_view bytes) {
      return StatusOfErrno(WriteAt(file, std::exchange(size, size + bytes.size()), bytes));
    }));
    if (place().status && S_ISREG(place().status->st_mode))
      TRY(StatusOfErrno(CopyAttributes(place(), file)));
    TRY(StatusOfSyscall(::fchmod(file.get(), mode & ~(S_ISUID | S_ISGID))));
    return durable_ ? StatusOfSyscall(::fsync(file.get())) : Status();
  }());
}

Status DirectoryEntry::PutLink(const std::string& target) const {
  TRY(StatusOfSyscall(::symlinkat(target.c_str(), directory(), draft_.c_str())));
  return Publish({});
}

Status DirectoryEntry::PutDirectory(mode_t mode) const {
  TRY(StatusOfSyscall(::mkdirat(directory(), draft_.c_str(), 0700)));
  const Fd made(
      ::openat(directory(), draft_.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return Publish(made ? SetModeOf(made, mode) : StatusOfErrno(errno));
}

Status DirectoryEntry::Remove() const {
  TRY(CheckUntouched());
  if (!place().status) return {};
  const int flags = S_ISDIR(place().status->st_mode) ? AT_REMOVEDIR : 0;
  return StatusOfSyscall(::unlinkat(directory(), name_.c_str(), flags));
}

void DirectoryEntry::RemoveDraft() const {
  if (::unlinkat(directory(), draft_.c_str(), 0) != 0 && errno == EISDIR)
    ::unlinkat(directory(), draft_.c_str(), AT_REMOVEDIR);
}

Status DirectoryEntry::CheckUntouched() const {
  struct stat now{};
  const bool exists = ::fstatat(directory(), name_.c_str(), &now, AT_SYMLINK_NOFOLLOW) == 0;
  const std::optional<struct stat>& then = place().status;
  const bool same = then ? exists && now.st_ino == then->st_ino && now.st_size == then->st_size &&
                               now.st_ctim.tv_sec == then->st_ctim.tv_sec &&
                               now.st_ctim.tv_nsec == then->st_ctim.tv_nsec
                         : !exists;
  return same ? Status() : Fail(Code::kRootChanged, "it has just been changed");
}

Status DirectoryEntry::Publish(Status made) const {
  if (made) made = CheckUntouched();
  if (made)
    made = StatusOfSyscall(::renameat(directory(), draft_.c_str(), directory(), name_.c_str()));
  if (!made) RemoveDraft();
  return made;
}

Status ChangeDirectoryMode(const Fence& fence, const fs::path& path,
                           const std::function<Result<mode_t>(mode_t)>& choose) {
  const Permit permit = TRY(fence.RequestExactly(path));
  const Location& place = permit.places().front();
  if (!place.status || !S_ISDIR(place.status->st_mode))
    return Fail(Code::kNotFound, "its directory is gone");
  const mode_t present = place.status->st_mode & ALLPERMS;
  const mode_t wanted = TRY(choose(present));
  return wanted == present ? Status() : SetModeOf(place.directory, wanted);
}

}  // namespace paddock
