#include "sandbox/src/limits/scope.h"

#include "events/src/base/fail.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/spawn/programs.h"

namespace paddock {

std::optional<ServiceManager> FindServiceManager() {
  const bool root = ::geteuid() == 0;
  const fs::path runtime = root ? "/run" : Cat("/run/user/", ::geteuid());
  if (::access((runtime / "systemd/private").c_str(), W_OK) != 0) return {};
  const auto program = FindProgram("systemd-run");
  if (!program) return {};
  return ServiceManager{*program, root ? fs::path() : runtime};
}

std::vector<std::string> ScopeWrapper(const ServiceManager& manager, std::string_view unit,
                                      const ResourceLimits& limits) {
  std::vector<std::string> argv = {manager.systemd_run};
  if (!manager.runtime_directory.empty()) {
    argv = {"/usr/bin/env", Cat("XDG_RUNTIME_DIR=", manager.runtime_directory), manager.systemd_run,
            "--user"};
  }
  argv.insert(argv.end(),
              {"--scope", "--quiet", "--collect", "--no-ask-password", Cat("--unit=", unit),
               // Or systemd stops the scope when memory runs out, before that can be reported.
               "--property=Delegate=yes"});
  if (limits.memory_mb) {
    argv.push_back(Cat("--property=MemoryMax=", *limits.memory_mb, "M"));
    argv.emplace_back("--property=MemorySwapMax=0");
  }
  if (limits.tasks) argv.push_back(Cat("--property=TasksMax=", *limits.tasks));
  if (limits.cpu_percent) argv.push_back(Cat("--property=CPUQuota=", *limits.cpu_percent, "%"));
  argv.emplace_back("--");
  return argv;
}

Result<CgroupPlace> VerifyScope(const std::vector<CgroupPlace>& found, std::string_view unit,
                                const ResourceLimits& limits) {
  if (found.size() != 1 || found.front().path.filename() != unit) {
    return Fail(Code::kSandboxUnavailable, "systemd-run did not put the command in ", unit);
  }
  TRY(VerifyLimits(found.front(), limits));
  return found.front();
}

}  // namespace paddock
