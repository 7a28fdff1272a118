// Finds out which of the system calls that confinement needs are forbidden by a seccomp filter that
// the launcher has inherited. The library cannot ask for itself, since such a filter may kill.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <string_view>

namespace paddock::launcher {

// With this as its argument the launcher only runs Probe.
inline constexpr std::string_view kProbe = "probe";

// What a system call is needed for.
enum Need : int {
  kForMounts = 1,
  kForLandlock = 2,
  kForAnyCommand = 4,
  kForNamespaces = 8,
  kForListener = 16,
};

struct NeededCall {
  std::string_view name;
  long number = 0;
  Need need = kForAnyCommand;
  // EPERM says nothing of the real call: the kernel looks at privileges before arguments, or a
  // filter may refuse only some arguments.
  bool only_if_killed = false;
};

inline constexpr auto kNeededCalls = std::to_array<NeededCall>({
    {"mount", SYS_mount, kForMounts},
    {"umount2", SYS_umount2, kForMounts},
    {"pivot_root", SYS_pivot_root, kForMounts, true},
    {"open_tree", SYS_open_tree, kForMounts, true},
    {"move_mount", SYS_move_mount, kForMounts, true},
    {"mount_setattr", SYS_mount_setattr, kForMounts, true},
    {"clone", SYS_clone, kForNamespaces, true},
    {"unshare", SYS_unshare, kForNamespaces, true},
    {"setns", SYS_setns, kForNamespaces, true},
    {"process_vm_readv", SYS_process_vm_readv, kForListener},
    {"seccomp", SYS_seccomp, kForAnyCommand},
    {"capset", SYS_capset, kForAnyCommand},
    {"landlock_create_ruleset", SYS_landlock_create_ruleset, kForLandlock},
    {"landlock_add_rule", SYS_landlock_add_rule, kForLandlock},
    {"landlock_restrict_self", SYS_landlock_restrict_self, kForLandlock},
});

enum Verdict : char { kPasses = 'p', kForbidden = 'f' };

// Writes a Verdict on each of kNeededCalls to standard output, and exits.
[[noreturn]] void Probe();

}  // namespace paddock::launcher
