// Where a process's cgroups are, and what to write in one. Pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <paddock/sandbox.h>

#include "events/src/base/paths.h"

namespace paddock {

enum class CgroupVersion { kV1, kV2 };

// A cgroup's directory, and the controllers that are wanted of it.
struct CgroupPlace {
  fs::path path;
  CgroupVersion version = CgroupVersion::kV2;
  std::vector<std::string> controllers;

  bool operator==(const CgroupPlace&) const = default;
};

// The controllers that `limits` needs, of "memory", "pids" and "cpu".
std::vector<std::string> NeededControllers(const ResourceLimits& limits);

ResourceLimits LimitsOf(const LimitGroup& group);

// The cgroups of a process that hold `controllers`, one for each hierarchy, given the texts of its
// /proc/PID/cgroup and of /proc/self/mountinfo. Fails with kSandboxUnavailable.
[[nodiscard]] Result<std::vector<CgroupPlace>> LocateCgroups(
    std::string_view membership, std::string_view mounts,
    const std::vector<std::string>& controllers);

struct CgroupSetting {
  std::string file;
  std::string value;
  bool optional = false;  // Whether the limit holds without this file.

  bool operator==(const CgroupSetting&) const = default;
};

// What holds a cgroup to `limits`, in the order of writing. `swap` says if the machine has any.
std::vector<CgroupSetting> CgroupSettings(const CgroupPlace& place, const ResourceLimits& limits,
                                          bool swap);

}  // namespace paddock
