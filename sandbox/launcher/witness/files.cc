#include "sandbox/launcher/witness/files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdio>

#include "sandbox/launcher/system.h"
#include "sandbox/launcher/witness/git.h"
#include "sandbox/launcher/witness/terminals.h"

namespace paddock::launcher {
namespace {

std::optional<struct stat> Examine(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

// Most attempts are allowed and of no interest, and cost no further system call.
bool NeedsLook(const Testimony& testimony, const Target& place, bool allowed) {
  return !place.path.empty() && (!allowed || testimony.IsNews(place.path));
}

// The next four say whether only the policy could stop an attempt.

bool CouldCreate(const Plan& plan, const std::string& path) {
  const std::string parent = ParentOf(path);
  // Nothing can be made in the kernel's own filesystems, and bwrap's /dev only seems the user's.
  return !Examine(path) && errno == ENOENT && !Holds("/proc", parent) && !Holds("/sys", parent) &&
         (parent != kDevices || ::geteuid() == 0) && Permitted(plan, parent, W_OK | X_OK);
}

bool CouldWrite(const Plan& plan, const std::string& path) {
  const auto file = Examine(path);
  return file && !S_ISDIR(file->st_mode) && !S_ISLNK(file->st_mode) && !S_ISSOCK(file->st_mode) &&
         Permitted(plan, path, W_OK);
}

bool CouldUnlink(const Plan& plan, const std::string& path, const struct stat& file) {
  const auto parent = Examine(ParentOf(path));
  const uid_t user = ::geteuid();
  return parent && Permitted(plan, ParentOf(path), W_OK | X_OK) &&
         ((parent->st_mode & S_ISVTX) == 0 || user == 0 || user == file.st_uid);
}

bool CouldRename(const Plan& plan, const Target& from, const Target& to, int flags) {
  const auto source = Examine(from.path);
  if (!source || to.path.empty() || Holds(from.path, to.path) ||
      (to.slashed && !S_ISDIR(source->st_mode)) || !CouldUnlink(plan, from.path, *source)) {
    return false;
  }
  const auto target = Examine(to.path);
  if (!target) return (flags & RENAME_EXCHANGE) == 0 && CouldCreate(plan, to.path);
  const bool replaceable = S_ISDIR(source->st_mode) == S_ISDIR(target->st_mode) &&
                           (!S_ISDIR(target->st_mode) || List(to.path).empty());
  return (flags & RENAME_NOREPLACE) == 0 && (replaceable || (flags & RENAME_EXCHANGE) != 0) &&
         CouldUnlink(plan, to.path, *target);
}

// Before ABI 3 Landlock lets any file be truncated, which is a gap and no denial.
bool HoldsTruncation(const Plan& plan) {
  return plan.barrier == Barrier::kMounts || plan.landlock_abi >= 3;
}

void SeeCreation(const Caller& caller, Testimony& testimony, const Target& place) {
  const bool allowed = testimony.MayRelink(place.path);
  if (NeedsLook(testimony, place, allowed) && CouldCreate(testimony.plan(), place.path)) {
    testimony.Attempted(caller, Op::kCreate, place.path, allowed);
  }
}

int OpenFlags(const Caller& caller) {
  const Syscall& call = caller.call();
  if (call.kind == Syscall::Kind::kCreat) return O_WRONLY | O_CREAT | O_TRUNC;
  if (call.kind == Syscall::Kind::kOpen) return caller.Int(call.value);
  open_how how{};
  return caller.Read(caller.Word(call.value), &how, sizeof how) ? static_cast<int>(how.flags) : 0;
}

}  // namespace

Response SeeOpen(const Caller& caller, Testimony& testimony) {
  const Plan& plan = testimony.plan();
  const int flags = OpenFlags(caller);
  const bool creates = (flags & O_CREAT) != 0;
  const bool exclusive = creates && (flags & O_EXCL) != 0;
  const bool writes =
      (flags & O_ACCMODE) != O_RDONLY || ((flags & O_TRUNC) != 0 && HoldsTruncation(plan));
  if ((flags & O_PATH) != 0 || !(creates || writes)) return Response::Proceed();

  const bool follow = !exclusive && (flags & O_NOFOLLOW) == 0;
  const Target place = caller.Locate(caller.call().file, follow ? 0 : AT_SYMLINK_NOFOLLOW);
  const std::string& path = place.path;
  const bool allowed = testimony.MayChange(path);
  if (!NeedsLook(testimony, place, allowed) || IsHarmlessDevice(path)) return Response::Proceed();

  if (IsOwnTerminal(plan, path)) {
    return plan.barrier == Barrier::kLandlock ? OpenOwnTerminal(plan, path, flags)
                                              : Response::Proceed();
  }
  if ((flags & O_TMPFILE) == O_TMPFILE) {
    const auto directory = allowed ? std::nullopt : Examine(path);
    if (directory && S_ISDIR(directory->st_mode) && Permitted(plan, path, W_OK | X_OK)) {
      testimony.Attempted(caller, Op::kCreate, path, allowed);
    }
  } else if (creates && !place.slashed && CouldCreate(plan, path)) {
    testimony.Attempted(caller, Op::kCreate, path, allowed);
  } else if (writes && !exclusive && CouldWrite(plan, path)) {
    testimony.Attempted(caller, Op::kWrite, path, allowed);
  }
  return Response::Proceed();
}

void SeeTruncate(const Caller& caller, Testimony& testimony) {
  const Target place = caller.Locate(caller.call().file, 0);
  const bool allowed = testimony.MayChange(place.path) || !HoldsTruncation(testimony.plan());
  if (NeedsLook(testimony, place, allowed) && !IsHarmlessDevice(place.path) &&
      CouldWrite(testimony.plan(), place.path)) {
    testimony.Attempted(caller, Op::kWrite, place.path, allowed);
  }
}

void SeeMake(const Caller& caller, Testimony& testimony) {
  SeeCreation(caller, testimony, caller.Locate(caller.call().file, AT_SYMLINK_NOFOLLOW));
}

Response SeeMkdir(const Caller& caller, Testimony& testimony) {
  const Plan& plan = testimony.plan();
  const Target place = caller.Locate(caller.call().file, AT_SYMLINK_NOFOLLOW);
  const std::string& path = place.path;
  // A directory that was approved for the command to make has been made for it, and is a root.
  if (!path.empty() && testimony.MayChange(path) && !testimony.MayRelink(path) &&
      path != plan.workspace && RuleAt(plan.rules, path).type == Rule::Type::kDirectory &&
      !testimony.MayChange(ParentOf(path)) && List(path).empty()) {
    return Response::Return(0);
  }
  SeeCreation(caller, testimony, place);
  testimony.MeantADirectory(path);
  return Response::Proceed();
}

void SeeBind(const Caller& caller, Testimony& testimony) {
  sockaddr_un address{};
  const size_t size = std::min<size_t>(static_cast<socklen_t>(caller.Int(2)), sizeof address);
  if (!caller.Read(caller.Word(1), &address, size) || address.sun_family != AF_UNIX) return;
  const std::string path(address.sun_path, ::strnlen(address.sun_path, sizeof address.sun_path));
  SeeCreation(caller, testimony, caller.Locate(AT_FDCWD, path, false));
}

// A link to a file outside the writable roots fails too, but as it would across filesystems.
// Programs copy instead, so only the new name can be a denial.
void SeeLink(const Caller& caller, Testimony& testimony) {
  const Syscall& call = caller.call();
  const Target place = caller.Locate(call.destination, AT_SYMLINK_NOFOLLOW);
  const bool allowed = testimony.MayRelink(place.path);
  if (!NeedsLook(testimony, place, allowed) || !CouldCreate(testimony.plan(), place.path)) return;
  const int flags = caller.Int(call.flags);
  const Target source =
      caller.Locate(call.file, (flags & AT_EMPTY_PATH) |
                                   ((flags & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW));
  const auto file = Examine(source.path);
  if (!source.handle.empty() || (file && !S_ISDIR(file->st_mode))) {
    testimony.Attempted(caller, Op::kLink, place.path, allowed);
    if (allowed) testimony.Linked(source.path);
  }
}

void SeeRemove(const Caller& caller, Testimony& testimony) {
  const Syscall& call = caller.call();
  const Target place = caller.Locate(call.file, AT_SYMLINK_NOFOLLOW);
  const bool allowed = testimony.MayRelink(place.path);
  if (!NeedsLook(testimony, place, allowed)) return testimony.Moved(place.path);
  const bool directory =
      call.kind == Syscall::Kind::kRmdir || (caller.Int(call.flags) & AT_REMOVEDIR) != 0;
  const auto file = Examine(place.path);
  if (file && S_ISDIR(file->st_mode) == directory && (!directory || List(place.path).empty()) &&
      CouldUnlink(testimony.plan(), place.path, *file)) {
    testimony.Attempted(caller, Op::kRemove, place.path, allowed);
    testimony.Moved(place.path);
  }
}

Response SeeRename(const Caller& caller, Testimony& testimony) {
  const Syscall& call = caller.call();
  const Target from = caller.Locate(call.file, AT_SYMLINK_NOFOLLOW);
  const Target to = caller.Locate(call.destination, AT_SYMLINK_NOFOLLOW);
  const bool from_allowed = testimony.MayRelink(from.path);
  const bool to_allowed = testimony.MayRelink(to.path);
  const int flags = caller.Int(call.flags);
  const auto proceed = [&] {
    testimony.Moved(from.path, to.path);
    testimony.Moved(to.path, from.path);  // It is replaced, or exchanged.
    return Response::Proceed();
  };
  if (!NeedsLook(testimony, from, from_allowed) && !NeedsLook(testimony, to, to_allowed))
    return proceed();
  if (!CouldRename(testimony.plan(), from, to, flags)) return Response::Proceed();
  if (from_allowed && !to_allowed && flags == 0 && testimony.plan().barrier == Barrier::kMounts &&
      CommitLockFile(testimony.plan(), from.path, to.path)) {
    testimony.Attempted(caller, Op::kWrite, to.path, true);
    return Response::Return(0);
  }
  testimony.Attempted(caller, Op::kRename, from.path, from_allowed);
  testimony.Attempted(caller, Op::kRename, to.path, to_allowed);
  return proceed();
}

}  // namespace paddock::launcher
