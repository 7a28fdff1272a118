// Limits through `systemd-run --scope`, for an engine that has no cgroup of its own to divide.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/src/limits/hierarchy.h"

namespace paddock {

struct ServiceManager {
  fs::path systemd_run;
  fs::path runtime_directory;  // Of a user's own manager. Empty for the system's.
};

// The manager that this user may ask for a scope, if one is running.
std::optional<ServiceManager> FindServiceManager();

// Runs the arguments that follow it in a new scope called `unit`, which systemd removes once it is
// empty. A controller that the manager lacks is silently left out, so the result needs checking.
std::vector<std::string> ScopeWrapper(const ServiceManager& manager, std::string_view unit,
                                      const ResourceLimits& limits);

// The scope `unit` if `found`, the cgroups of a wrapped process, are just that and hold `limits`.
// Otherwise kSandboxUnavailable.
[[nodiscard]] Result<CgroupPlace> VerifyScope(const std::vector<CgroupPlace>& found,
                                              std::string_view unit, const ResourceLimits& limits);

}  // namespace paddock
