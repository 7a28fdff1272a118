#include "sandbox/launcher/witness/change.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "sandbox/launcher/system.h"
#include "sandbox/launcher/witness/testimony.h"

namespace paddock::launcher {
namespace {

constexpr uid_t kUnchanged = -1;

// struct xattr_args, of Linux 6.13.
struct XattrArguments {
  uint64_t value = 0;
  uint32_t size = 0;
  uint32_t flags = 0;
};

int ErrorOf(long result) { return result < 0 ? errno : 0; }

bool IsFileOrDirectory(const struct stat& status) {
  return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
}

Fd Reopen(int file, int flags) {
  return Fd(::open(OwnPath(file).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags));
}

bool IsOwner(int file, const struct stat& status) {
  if (::geteuid() == 0) return true;
  if (status.st_uid != ::geteuid()) return false;
  // In a user namespace every stranger's file seems to be nobody's. Only an owner has O_NOATIME.
  return !IsFileOrDirectory(status) || Reopen(file, O_NOATIME) || errno != EPERM;
}

}  // namespace

std::optional<Change> Change::Read(const Caller& caller) {
  using enum Syscall::Kind;
  const int first = caller.call().value;
  Change change;
  bool read = true;
  switch (caller.call().kind) {
    case kChmod:
      change.mode_ = caller.Int(first) & ALLPERMS;
      break;
    case kChown:
      change.kind_ = Kind::kOwner;
      change.user_ = caller.Int(first);
      change.group_ = caller.Int(first + 1);
      break;
    case kSetXattr:
    case kSetXattrAt:
    case kRemoveXattr:
      read = change.ReadXattr(caller, first);
      break;
    case kFileSetAttr:
      change.kind_ = Kind::kFileAttributes;
      read = change.ReadValue(caller, caller.Word(first), caller.Word(first + 1));
      break;
    case kIoctl: {
      const bool flags = static_cast<unsigned>(caller.Int(first)) != FS_IOC_FSSETXATTR;
      change.kind_ = Kind::kIoctl;
      change.request_ = flags ? FS_IOC_SETFLAGS : FS_IOC_FSSETXATTR;
      read =
          change.ReadValue(caller, caller.Word(first + 1), flags ? sizeof(int) : sizeof(fsxattr));
      change.value_.resize(sizeof(fsxattr));
      break;
    }
    default:
      read = change.ReadTimes(caller, caller.Word(first));
  }
  return read ? std::optional(std::move(change)) : std::nullopt;
}

bool Change::ReadTimes(const Caller& caller, uint64_t address) {
  kind_ = Kind::kTimes;
  if (address == 0) return true;
  const Syscall::Kind call = caller.call().kind;
  const size_t count = call == Syscall::Kind::kUtime ? 2 : 4;
  std::array<int64_t, 4> words{};
  if (caller.is_32_bit() && call != Syscall::Kind::kUtimens64) {
    std::array<int32_t, 4> narrow{};
    if (!caller.Read(address, narrow.data(), count * sizeof(int32_t))) return false;
    std::ranges::copy(narrow, words.begin());
  } else if (!caller.Read(address, words.data(), count * sizeof(int64_t))) {
    return false;
  }
  if (call == Syscall::Kind::kUtime) words = {words[0], 0, words[1], 0};
  for (size_t i = 0; i < times_.size(); ++i) {
    int64_t fraction = words.at(2 * i + 1);
    if (caller.is_32_bit()) fraction = static_cast<int32_t>(fraction);
    // Microseconds that are out of range stay so, for the kernel to refuse.
    if (call == Syscall::Kind::kUtimes) fraction = std::clamp<int64_t>(fraction, -1, 1e6) * 1000;
    times_.at(i) = {words.at(2 * i), fraction};
  }
  return true;
}

bool Change::ReadXattr(const Caller& caller, int first) {
  std::optional<std::string> name = caller.ReadString(caller.Word(first));
  if (!name) return false;
  name_ = *std::move(name);
  const Syscall::Kind call = caller.call().kind;
  kind_ = call == Syscall::Kind::kRemoveXattr ? Kind::kRemoveXattr : Kind::kSetXattr;
  if (call == Syscall::Kind::kRemoveXattr) return true;
  if (call == Syscall::Kind::kSetXattr) {
    request_ = caller.Int(first + 3);
    return ReadValue(caller, caller.Word(first + 1), caller.Word(first + 2));
  }
  XattrArguments arguments;
  if (!caller.Read(caller.Word(first + 1), &arguments, sizeof arguments)) return false;
  request_ = arguments.flags;
  return ReadValue(caller, arguments.value, arguments.size);
}

bool Change::ReadValue(const Caller& caller, uint64_t address, uint64_t size) {
  errno = E2BIG;
  if (size > XATTR_SIZE_MAX) return false;
  value_.resize(size);
  return caller.Read(address, value_.data(), size);
}

int Change::Obstacle(const Plan& plan, int file, const struct stat& status) const {
  const std::string path = OwnPath(file);
  const int unless_owner = IsOwner(file, status) ? 0 : EPERM;
  const int unless_writable = Permitted(plan, path, W_OK) ? 0 : errno;
  switch (kind_) {
    case Kind::kOwner: {
      const bool gives_away = (user_ != kUnchanged && user_ != status.st_uid) ||
                              (group_ != kUnchanged && group_ != status.st_gid &&
                               group_ != ::getegid() && ::group_member(group_) == 0);
      return gives_away && ::geteuid() != 0 ? EPERM : unless_owner;
    }
    case Kind::kTimes: {
      const bool now = times_[0].tv_nsec == UTIME_NOW && times_[1].tv_nsec == UTIME_NOW;
      return now && unless_owner != 0 ? unless_writable : unless_owner;
    }
    case Kind::kRemoveXattr:
      if (::getxattr(path.c_str(), name_.c_str(), nullptr, 0) < 0 && errno != EACCES) return errno;
      [[fallthrough]];
    case Kind::kSetXattr:
      if (!name_.starts_with("user.")) return unless_owner;
      return IsFileOrDirectory(status) ? unless_writable : EPERM;
    default:
      return unless_owner;
  }
}

bool Change::IsIdle(const struct stat& status) const {
  if (kind_ == Kind::kMode) return mode_ == (status.st_mode & ALLPERMS);
  if (kind_ == Kind::kOwner) {
    return (user_ == kUnchanged || user_ == status.st_uid) &&
           (group_ == kUnchanged || group_ == status.st_gid);
  }
  // Makefiles touch /dev/null, whose times mean nothing.
  return kind_ == Kind::kTimes && (S_ISCHR(status.st_mode) || (times_[0].tv_nsec == UTIME_OMIT &&
                                                               times_[1].tv_nsec == UTIME_OMIT));
}

int Change::Apply(int file, const struct stat& status) const {
  const std::string own = OwnPath(file);
  const char* path = own.c_str();
  switch (kind_) {
    case Kind::kMode:
      return S_ISLNK(status.st_mode) ? EOPNOTSUPP : ErrorOf(::chmod(path, mode_));
    case Kind::kOwner:
      return ErrorOf(::fchownat(file, "", user_, group_, AT_EMPTY_PATH));
    case Kind::kTimes:
      return ErrorOf(::utimensat(file, "", times_.data(), AT_EMPTY_PATH));
    case Kind::kSetXattr:
      return ErrorOf(::setxattr(path, name_.c_str(), value_.data(), value_.size(),
                                static_cast<int>(request_)));
    case Kind::kRemoveXattr:
      return ErrorOf(::removexattr(path, name_.c_str()));
    case Kind::kFileAttributes:
      return ErrorOf(::syscall(kNewestSyscall, AT_FDCWD, path, value_.data(), value_.size(), 0));
    case Kind::kIoctl:
      break;
  }
  if (!IsFileOrDirectory(status)) return ENOTTY;
  const Fd opened = Reopen(file, 0);
  return opened ? ErrorOf(::ioctl(opened.get(), request_, value_.data())) : errno;
}

}  // namespace paddock::launcher
