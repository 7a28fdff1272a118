#pragma once

#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/src/dispatch/facilities.h"
#include "sandbox/src/dispatch/loop.h"

namespace paddock {

class Run;

// A Sandbox on a given Machine, with the same contracts.
class Dispatcher {
 public:
  // Trusts `options`. Throws std::exception as Loop does.
  Dispatcher(SandboxOptions options, Machine machine);
  ~Dispatcher();

  [[nodiscard]] Process Start(Command command, Confinement confinement, ProcessObserver observer);
  [[nodiscard]] Result<Execution> Execute(Command command, Confinement confinement);
  // These set the confinement up and run nothing in it. The second blocks.
  [[nodiscard]] Process StartRehearsal(const fs::path& workdir, Confinement confinement,
                                       std::function<void(Result<Execution>)> on_end);
  [[nodiscard]] Result<Execution> Rehearse(const fs::path& workdir, Confinement confinement);
  [[nodiscard]] Result<Confined> Confine(std::vector<std::string> argv, Confinement confinement,
                                         const fs::path& workdir);

  const SandboxOptions& options() const { return facilities_.options; }
  const Machine& machine() const { return facilities_.machine; }

 private:
  // What a command that the host spawned needs for as long as it runs.
  struct Loan {
    Networks::Lease network;
    std::unique_ptr<Cgroup> cgroup;
    Fd lifeline;
    std::shared_ptr<const TmpdirName> tmpdir;
  };

  Process Submit(Command command, Fd input, Confinement confinement, ProcessObserver observer);
  Result<Confined> Lend(Provisioned provisioned, const SandboxFacts& rehearsed);
  void StopIfIdle();

  Loop loop_;
  // The rest belongs to the loop's thread.
  Facilities facilities_;
  std::set<std::shared_ptr<Run>> runs_;
  std::list<Loan> loans_;
  bool closing_ = false;
};

}  // namespace paddock
