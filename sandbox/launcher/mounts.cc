#include "sandbox/launcher/mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// bwrap goes by names. Had a root been a link at that moment, its mount would be elsewhere.
// In an empty root it would be in the right place, and show another directory.
void CheckMounted(const Rule& rule, bool isolated) {
  struct statx status{};
  Require(::statx(OpenRule(rule).get(), "", AT_EMPTY_PATH, STATX_INO, &status) == 0,
          "cannot use statx");
  const bool swapped = isolated && rule.access != Access::kHidden &&
                       (status.stx_ino != rule.inode ||
                        makedev(status.stx_dev_major, status.stx_dev_minor) != rule.device);
  if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 && !swapped) return;
  errno = 0;
  GiveUp(Cat(rule.path, " changed while the command was being set up"), Code::kRootChanged);
}

// The nodes are the host's own, and root could change their modes. A device on a read-only mount
// can still be written.
void SealDevices() {
  for (const char* device : kHarmlessDevices) {
    struct statvfs status{};
    Require(::statvfs(device, &status) == 0, Cat("cannot examine ", device));
    // In a user namespace the kernel refuses a remount that would drop it.
    const int no_exec = (status.f_flag & ST_NOEXEC) != 0 ? MS_NOEXEC : 0;
    Require(::mount(nullptr, device, nullptr,
                    MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | no_exec, nullptr) == 0,
            "cannot make the device nodes read-only");
  }
}

// `from` is what comes before the rule's path where its files can be had.
void MountLate(Rule rule, std::string_view from) {
  const Fd target = OpenRule(rule);
  const std::string failure = Cat("cannot mount on ", rule.path);
  const bool hidden = rule.access == Access::kHidden;
  if (hidden && rule.type == Rule::Type::kDirectory) {
    Require(::mount("tmpfs", Cat("/proc/self/fd/", target.get()).c_str(), "tmpfs",
                    MS_RDONLY | MS_NOSUID | MS_NODEV, "mode=755") == 0,
            failure);
    return;
  }
  constexpr unsigned kWholeTree = AT_EMPTY_PATH | AT_RECURSIVE;
  rule.path.insert(0, from);
  const Fd copy(::open_tree(OpenRule(rule).get(), hidden ? "/dev/null" : "",
                            OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | kWholeTree));
  mount_attr closed{.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV};
  Require(copy &&
              (rule.access == Access::kWrite ||
               ::mount_setattr(copy.get(), "", kWholeTree, &closed, sizeof closed) == 0) &&
              ::move_mount(copy.get(), "", target.get(), "",
                           MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0,
          failure);
}

}  // namespace

void FinishMounts(const Plan& plan) {
  errno = 0;
  Require(::getpid() == 1, "bwrap made no PID namespace");
  if (::geteuid() == 0) SealDevices();
  if (std::ranges::none_of(plan.rules, &Rule::late)) return;
  // The mounts so far belong to an outer user namespace, unless the user is root.
  Require(::unshare(CLONE_NEWNS) == 0,
          "cannot make a mount namespace for so many paths; list fewer to protect and hide");
  for (const Rule& rule : plan.rules) {
    if (rule.late)
      MountLate(rule, rule.access > RuleAround(plan.rules, rule).access ? kHostRoot : "");
  }
  if (NeedsHostRoot(plan.rules)) MountLate({.path = Cat(kHostRoot)}, "");
}

void CheckMounts(const Plan& plan) {
  for (const Rule& rule : plan.rules) {
    if (rule.type != Rule::Type::kLink) CheckMounted(rule, IsIsolated(plan.rules));
  }
}

void ReportLostMounts(const Plan& plan) {
  for (const Rule& rule : plan.rules) {
    struct statx status{};
    if (rule.access != Access::kWrite && rule.type != Rule::Type::kLink &&
        ::statx(AT_FDCWD, rule.path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0) {
      Send({Notice::Kind::kUncovered, static_cast<int>(rule.access)});
    }
  }
}

}  // namespace paddock::launcher
