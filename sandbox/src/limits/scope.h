// A cgroup to divide, borrowed from systemd by an engine whose own was not delegated to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sandbox/src/limits/hierarchy.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {

struct ServiceManager {
  fs::path systemd_run;
  fs::path runtime_directory;  // Of a user's own manager. Empty for the system's.
};

// The manager that this user may ask for a scope, if one is running.
std::optional<ServiceManager> FindServiceManager();

// A delegated scope with no limit of its own. systemd removes a scope that is empty, so a shell
// waits in this one until the object is destroyed or the engine dies.
class SystemdScope {
 public:
  // Blocks until systemd has answered. `own` is the engine's v2 cgroup.
  [[nodiscard]] static Result<SystemdScope> Start(const ServiceManager& manager,
                                                  const CgroupPlace& own);

  // False once somebody has stopped the scope or killed its shell.
  bool IsHeld() const;
  const fs::path& path() const { return path_; }

  // The kernel moves a process only for one who may write to a cgroup above both its old place and
  // its new one, which a user in a login session may not. Then this is an argv that has systemd
  // take the launcher among the user's own cgroups, and execs what follows it. Otherwise empty.
  const std::vector<std::string>& wrapper() const { return wrapper_; }

 private:
  Child shell_;
  Fd lifeline_;
  fs::path path_;
  std::vector<std::string> wrapper_;
};

}  // namespace paddock
