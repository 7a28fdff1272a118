// From a command and its policy to what is spawned. Nothing here spawns.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/launcher/protocol.h"
#include "sandbox/src/backends/environment.h"
#include "sandbox/src/backends/gaps.h"
#include "sandbox/src/backends/layout.h"
#include "sandbox/src/policy/temporary.h"
#include "sandbox/src/spawn/host_filter.h"

namespace paddock {

// What the backends may use of this machine. Less than it has stands in for an older one.
struct Machine {
  // All that there is.
  static Machine Detect();

  int landlock_abi = 0;
  bool seccomp_listener = false;
  bool network_namespaces = false;
  bool root = false;
  fs::path sandbox_exec;
  HostFilter filter;
};

// One command, with all that has been found out for it.
struct PreparedCommand {
  std::vector<std::string> argv;  // Empty: only try the confinement out.
  fs::path workdir;
  Environment environment;
  Confinement confinement;
  Layout layout;
  launcher::Reach reach = launcher::Reach::kNothing;
  std::shared_ptr<const TmpdirName> tmpdir;  // To be kept until the command is dead.
  std::vector<std::uint16_t> reserved_ports;
  bool copy_launcher = false;               // See launcher::kImageCopyPath.
  std::shared_ptr<const void> trust_files;  // Kept like `tmpdir`.
};

struct Recipe {
  // All but the descriptors. Its facts lack what only the launcher can tell.
  Confined confined;
  launcher::Plan plan;
  launcher::ExecArgs exec_args;
  std::vector<Gap> gaps;

  // The facts, once the launcher has said which launcher::Asset values it got.
  SandboxFacts Facts(int assets) const;
};

// Whether the backend reports on the launcher's channel, so that a failure to set it up is known
// before the command begins and the next one can be tried.
constexpr bool IsProbed(Backend backend) {
  return backend == Backend::kBwrap || backend == Backend::kLandlock;
}

// No backend means full access. Fails with kSandboxUnavailable if the backend's program or kernel
// feature is missing.
[[nodiscard]] Result<Recipe> Compose(std::optional<Backend> backend, const PreparedCommand& call,
                                     const SandboxOptions& options, const Machine& machine);

}  // namespace paddock
