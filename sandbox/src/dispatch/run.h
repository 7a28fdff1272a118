#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/src/dispatch/facilities.h"
#include "sandbox/src/dispatch/launch.h"

namespace paddock {

// One command on its way down the chain of backends. The first real command is the probe: when a
// backend cannot be set up for it, a trial with an empty policy shows whether the backend or the
// command's own policy is at fault, and only a backend that fails the trial is passed over for
// good. Made on any thread, and used on the loop's.
class Run : public std::enable_shared_from_this<Run> {
 public:
  // With an empty argv the confinement is set up and nothing is run. `input` owns input_fd.
  Run(Facilities& facilities, Command command, Fd input, ProcessObserver observer);

  // The observer's on_end may be called from within any of these.
  void Begin(Confinement confinement);
  void Release(std::shared_ptr<const Fd> journal);
  void Cancel();
  void RevokeCredential(const std::string& name);
  void Inspect(std::function<void(SandboxFacts)> done);

 private:
  void TryNext();
  void Spawn(Recipe recipe);
  void AddProxyDenials(SandboxFacts& facts) const;
  Result<Launcher> FindLauncher(const Recipe& recipe);
  void Launched(Launch::Outcome outcome);
  void HoldTrial(const Error& failure);
  void Finish(Result<Execution> result);

  Facilities& facilities_;
  Command command_;
  Fd input_;
  ProcessObserver observer_;
  SandboxFacts facts_;
  std::vector<std::string> credentials_;  // The names of those that are not revoked.
  Offload::Ticket provisioning_;
  std::optional<Provisioned> provisioned_;
  std::size_t candidate_ = 0;
  std::vector<std::string> reasons_;  // Why each earlier backend was passed over.
  std::shared_ptr<Launch> launch_;
  std::shared_ptr<Launch> trial_;
  std::optional<std::string> kind_;  // Of the present launch, if a standby could serve it,
  bool used_standby_ = false;        // and whether one does.
  bool standby_failed_ = false;
  std::shared_ptr<const Fd> journal_;
  bool released_ = false;
  bool cancelled_ = false;
  bool finished_ = false;
};

}  // namespace paddock
