#include "sandbox/launcher/witness/metadata.h"

#include <fcntl.h>

#include "sandbox/launcher/system.h"
#include "sandbox/launcher/witness/change.h"
#include "sandbox/launcher/witness/terminals.h"

namespace paddock::launcher {
namespace {

struct OpenedFile {
  Fd file;
  struct stat status{};
  std::string path;  // Known to lead to the file. Empty if it has no name that a policy governs.
};

uint64_t MountOf(const Fd& file) {
  struct statx status{};
  ::statx(file.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &status);
  return status.stx_mnt_id;
}

// A descriptor's name is only the kernel's description: it may be relative to some other mount
// namespace, or be a name that the file has lost while it keeps another.
bool NameDescriptor(OpenedFile& target) {
  const std::optional<std::string> name = ReadLink(OwnPath(target.file.get()));
  if (!name) return false;
  const mode_t mode = target.status.st_mode;
  const bool nameless =
      name->starts_with('/') ? target.status.st_nlink == 0 : S_ISFIFO(mode) || S_ISSOCK(mode);
  if (nameless) return true;
  target.path = *name;
  const uint64_t mount = MountOf(target.file);
  const bool known =
      name->starts_with('/') && mount != 0 &&
      (MountOf(OpenWithoutLinks(*name, O_NOFOLLOW)) == mount ||
       (name->ends_with(" (deleted)") && MountOf(OpenWithoutLinks(ParentOf(*name))) == mount));
  errno = EACCES;
  return known;
}

// Sets errno when it fails.
std::optional<OpenedFile> OpenTarget(const Target& place) {
  errno = place.error;
  if (place.error != 0) return std::nullopt;
  const bool by_name = place.handle.empty();
  OpenedFile target{.file = by_name ? OpenWithoutLinks(place.path, O_NOFOLLOW)
                                    : Fd(::open(place.handle.c_str(), O_PATH | O_CLOEXEC)),
                    .path = by_name ? place.path : ""};
  if (!target.file || ::fstat(target.file.get(), &target.status) != 0) return std::nullopt;
  if (!by_name && !NameDescriptor(target)) return std::nullopt;
  return target;
}

}  // namespace

Response DecideMetadata(const Caller& caller, Testimony& testimony) {
  const Syscall& call = caller.call();
  const Plan& plan = testimony.plan();
  const bool kernel_decides = plan.barrier == Barrier::kMounts;
  const auto fail = [&](int error) {
    return kernel_decides ? Response::Proceed() : Response::Return(error);
  };

  const int flags = caller.Int(call.flags) | (call.follows ? 0 : AT_SYMLINK_NOFOLLOW);
  if ((flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0) return fail(EINVAL);
  const Target place = caller.Locate(call.file, flags);
  if (kernel_decides && testimony.MayChange(place.path) && !testimony.IsNews(place.path)) {
    return Response::Proceed();
  }
  const std::optional<OpenedFile> target = OpenTarget(place);
  if (!target) return fail(errno);
  const std::optional<Change> change = Change::Read(caller);
  if (!change) return fail(errno);
  const auto& [file, status, path] = *target;

  if (path.empty() || testimony.MayChange(path) || IsOwnTerminal(plan, path)) {
    testimony.Attempted(caller, Op::kMetadata, path, true);
    if (kernel_decides) return Response::Proceed();
    return Response::Return(caller.IsWaiting() ? change->Apply(file.get(), status) : ESRCH);
  }
  if (const int error = change->Obstacle(plan, file.get(), status)) return Response::Return(error);
  if (change->IsIdle(status)) return Response::Return(0);
  testimony.Attempted(caller, Op::kMetadata, path, false);
  return Response::Return(kernel_decides ? EROFS : EACCES);
}

}  // namespace paddock::launcher
