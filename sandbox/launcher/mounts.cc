#include "sandbox/launcher/mounts.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// bwrap goes by names. Had a root been a link at that moment, its mount would be elsewhere.
void CheckMounted(const Rule& rule) {
  struct statx status{};
  Require(::statx(OpenRule(rule).get(), "", AT_EMPTY_PATH, 0, &status) == 0, "cannot use statx");
  if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) return;
  errno = 0;
  GiveUp(Cat(rule.path, " changed while the command was being set up"), Code::kRootChanged);
}

// The nodes are the host's own, and root could change their modes. A device on a read-only mount
// can still be written.
void SealDevices() {
  for (const char* device : kHarmlessDevices) {
    Require(::mount(nullptr, device, nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID,
                    nullptr) == 0,
            "cannot make the device nodes read-only");
  }
}

}  // namespace

void FinishMounts() {
  errno = 0;
  Require(::getpid() == 1, "bwrap made no PID namespace");
  if (::geteuid() == 0) SealDevices();
}

void CheckMounts(const Plan& plan) {
  for (const Rule& rule : plan.rules) CheckMounted(rule);
}

void ReportLostMounts(const Plan& plan) {
  for (const Rule& rule : plan.rules) {
    struct statx status{};
    if (rule.access != Access::kWrite &&
        ::statx(AT_FDCWD, rule.path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0) {
      Send({Notice::Kind::kUncovered, static_cast<int>(rule.access)});
    }
  }
}

}  // namespace paddock::launcher
