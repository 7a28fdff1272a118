// What all the commands of one Sandbox share, and the steps that ready one for spawning.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/src/async/offload.h"
#include "sandbox/src/backends/recipe.h"
#include "sandbox/src/dispatch/loop.h"
#include "sandbox/src/dispatch/standbys.h"
#include "sandbox/src/limits/limiter.h"
#include "sandbox/src/network/networks.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {

// A backend of the chain, and the verdict on it.
struct Candidate {
  Backend backend = Backend::kNone;
  bool works = false;          // A command has begun under it.
  std::string failure;         // Why even an empty policy could not be set up. Final.
  bool copy_launcher = false;  // It was not allowed to run the launcher from a descriptor.
};

// A call that has its network.
struct Provisioned {
  PreparedCommand call;
  Networks::Lease network;
};

// Descriptors of the namespaces that a launcher joins, or -1.
struct Namespaces {
  int user = -1;
  int net = -1;  // Or the set of the session's ports, which stands in for one.
  std::uint64_t id = 0;
};

Namespaces NamespacesOf(const Networks::Lease& network);

// What one launcher is started with.
struct LauncherInputs {
  std::vector<std::string> argv;
  std::vector<int> descriptors;  // From launcher::kImageFd on; -1 for an unused slot.
  Fd plan;
  Fd exec_args;  // Still empty.
  FdPair channel;
  std::unique_ptr<Cgroup> cgroup;
};

// Used only on the loop's thread, bar the constant members.
class Facilities {
 public:
  Facilities(const Loop& event_loop, SandboxOptions sandbox_options, Machine this_machine);

  // Checks the roots, builds the environment and gets the network. Calls `done` once, later, unless
  // the ticket is dropped while the disk is looked at. `lookup` is as in Command.
  using OnProvisioned = std::function<void(Result<Provisioned>)>;
  [[nodiscard]] Offload::Ticket Provision(std::vector<std::string> argv, const fs::path& workdir,
                                          Confinement confinement, const OnProvisioned& done,
                                          CredentialLookup lookup = {});

  // Makes the cgroup, the channel and the launcher's files.
  [[nodiscard]] Result<LauncherInputs> MakeInputs(const Recipe& recipe, Namespaces spaces,
                                                  const std::vector<LimitGroup>& groups = {});

  // Equips and starts a launcher. Its standard input is that of `command`.
  [[nodiscard]] Result<Launcher> SpawnLauncher(const Recipe& recipe, Namespaces spaces,
                                               const Command& command = {});

  // Does the same later, when the lease behind `spaces` may have ended.
  Standbys::Spawner SpawnerOf(Recipe recipe, Namespaces spaces);

  // What a standby must have in common with this command's launcher. Nothing if none could serve.
  std::optional<std::string> KindOfLauncher(const Recipe& recipe, Namespaces spaces,
                                            const Command& command) const;

  void Log(Severity severity, std::string_view message) const;

  const Loop& loop;
  const SandboxOptions options;
  const Machine machine;
  std::vector<Candidate> chain;
  Reaper reaper;
  Standbys standbys;
  Offload disk;  // For every look at a workspace, which may hang.

 private:
  void Connect(Result<PreparedCommand> call, CredentialLookup lookup, OnProvisioned done);

  const Environment passed_;
  const std::shared_ptr<TlsAuthority> authority_;
  Networks networks_;
  Limiter limiter_;
  Fd image_;
};

}  // namespace paddock
