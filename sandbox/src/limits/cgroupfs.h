// Reading and changing cgroups. Every failure is kSandboxUnavailable, as "cause" or "cause; way
// out".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/src/base/fd.h"
#include "sandbox/src/limits/hierarchy.h"

namespace paddock {

// LocateCgroups for a live process: "self" or a number.
[[nodiscard]] Result<std::vector<CgroupPlace>> CgroupsOf(
    std::string_view process, const std::vector<std::string>& controllers);

// Whether systemd has handed this v2 cgroup over, or it is the leaf that OpenToChildren names.
bool IsDelegated(const fs::path& own);

// The cgroup under which calls go: `own`, or its parent if `own` is the leaf.
fs::path ParentForCalls(const CgroupPlace& own);

// Lets the cgroups under ParentForCalls use the controllers. Version 2 allows that only in a
// cgroup without processes, so all that are there move into the leaf "paddock-host", where the
// limits and the service that they are under stay the same.
[[nodiscard]] Status OpenToChildren(const CgroupPlace& own);

[[nodiscard]] Status ApplyLimits(const CgroupPlace& place, const ResourceLimits& limits);

// Whether the kernel has killed one of its processes for want of memory.
bool SawOutOfMemory(const CgroupPlace& place);

// How often its own memory limit has been reached, by its processes or by those beneath it.
std::int64_t MemoryLimitHits(const CgroupPlace& place);

// Sends SIGKILL to its processes, but not to those of the cgroups beneath it in version 1.
void KillMembers(const fs::path& cgroup);

// A cgroup of a call or of a group, with the lock that tells other engines that its owner is alive.
class OwnedCgroup {
 public:
  [[nodiscard]] static Result<OwnedCgroup> Make(const fs::path& parent);
  // Takes over the cgroups in `parent` whose owners have died.
  static std::vector<OwnedCgroup> Abandoned(const fs::path& parent);

  const fs::path& path() const { return path_; }
  // The file in which a process with one thread writes "0" to enter.
  [[nodiscard]] Result<Fd> OpenEntry(CgroupVersion version) const;
  // Kills what is inside and removes it. False if that must be tried again.
  [[nodiscard]] bool Remove() const;

 private:
  OwnedCgroup(fs::path path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  fs::path path_;
  Fd lock_;
};

}  // namespace paddock
