#include "sandbox/launcher/privileges.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

constexpr uint32_t kCommandCapabilities =
    1 << CAP_CHOWN | 1 << CAP_FOWNER | 1 << CAP_FSETID | 1 << CAP_DAC_OVERRIDE;
constexpr uint32_t kSupervisorCapabilities =
    kCommandCapabilities | 1 << CAP_SYS_PTRACE | 1 << CAP_KILL;

}  // namespace

void DropCapabilities(Role role) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  Require(::syscall(SYS_capget, &header, sets.data()) == 0, "cannot read capabilities");
  const uint32_t held = sets[0].permitted;
  const bool root = ::geteuid() == 0;

  // Where the bounding set cannot be cut, no_new_privs still keeps an exec from drawing on it.
  if (root && (held & 1 << CAP_SETPCAP) != 0) {
    for (int capability = 0; capability < 64; ++capability) {
      if ((uint64_t{kCommandCapabilities} >> capability & 1) != 0) continue;
      if (::prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) != 0) break;
    }
  }
  const uint32_t wanted = role == Role::kCommand ? kCommandCapabilities : kSupervisorCapabilities;
  const uint32_t kept = root ? held & wanted : 0;
  sets = {{{.effective = kept, .permitted = kept}, {}}};
  Require(::syscall(SYS_capset, &header, sets.data()) == 0, "cannot drop capabilities");
  Require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "cannot set no_new_privs");
}

bool MayTraceAnything() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[0].effective & 1 << CAP_SYS_PTRACE) != 0;
}

void ApplyLimits(const Plan& plan) {
  for (int entry = 0; entry < plan.cgroup_entries; ++entry) {
    Require(::write(kFirstCgroupFd + entry, "0", 1) == 1, "cannot enter the command's cgroup");
  }
  rlimit files{};
  Require(::getrlimit(RLIMIT_NOFILE, &files) == 0, "cannot read the limit on open files");
  files.rlim_cur = files.rlim_max = std::min<rlim_t>(files.rlim_max, plan.open_files);
  const rlimit no_core{};
  Require(::setrlimit(RLIMIT_NOFILE, &files) == 0 && ::setrlimit(RLIMIT_CORE, &no_core) == 0,
          "cannot set resource limits");
}

}  // namespace paddock::launcher
