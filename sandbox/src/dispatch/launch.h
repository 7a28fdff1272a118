#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include <paddock/sandbox.h>

#include "sandbox/src/dispatch/facilities.h"
#include "sandbox/src/dispatch/loop.h"
#include "sandbox/src/dispatch/output.h"

namespace paddock {

// One launcher process, from its first order to its last report. Used on the loop's thread.
class Launch : public std::enable_shared_from_this<Launch> {
 public:
  struct Outcome {
    Result<Execution> result;
    bool backend_failed = false;  // The command did not begin, and the backend may be at fault.
    bool unordered = false;  // It failed before the order to begin, so another launcher may try.
  };

  // `on_end` is called once, and never from within Start.
  [[nodiscard]] static Result<std::shared_ptr<Launch>> Start(Facilities& facilities,
                                                             Launcher launcher, Recipe recipe,
                                                             const Command& command,
                                                             ProcessObserver observer,
                                                             std::function<void(Outcome)> on_end);

  Launch(Facilities& facilities, Recipe recipe, Child child, Fd channel);
  ~Launch();

  pid_t pid() const { return child_.pid(); }

  void Release(std::shared_ptr<const Fd> journal);
  void Cancel() { Stop(Ending::kCancelled); }
  void Inspect(std::function<void(SandboxFacts)> done);

 private:
  enum class Phase {
    kSettingUp,
    kReady,
    kOrdered,  // From here on the command may have run.
    kRunning,
    kOver,
  };

  void AwaitReports();
  void ReadReports();
  void Handle(const launcher::Notice& report);
  void Send(launcher::Order order, int attached = -1) const;
  void BeginIfDue();
  void Began(int assets);
  void TimeOut();
  void Stop(Ending why);
  void Lost();
  void Abort(Error error, bool backend_failed);
  void End(int wait_status, bool all_dead);
  void Conclude(std::vector<Denial> denials);
  SandboxFacts FactsWith(std::vector<Denial> denials) const;
  Result<Execution> Judge();

  Facilities& facilities_;
  Recipe recipe_;
  Child child_;
  WatchedFd channel_;
  std::unique_ptr<Cgroup> cgroup_;
  std::shared_ptr<OutputReader> output_;
  Alarm alarm_;
  Offload::Ticket sifting_;
  std::list<Offload::Ticket> inspections_;
  std::optional<std::chrono::milliseconds> timeout_;
  std::function<void(const SandboxFacts&)> on_start_;
  std::function<void(Outcome)> on_end_;

  Phase phase_ = Phase::kSettingUp;
  std::shared_ptr<const Fd> journal_;
  bool released_ = false;
  bool killing_ = false;
  // With no command begun, at the end of the channel if not before.
  bool leaves_by_itself_ = false;
  std::optional<Ending> stopped_;
  std::chrono::steady_clock::time_point began_;
  // The witness has a thread of its own, so these may come before the report of the beginning.
  std::vector<Denial> denials_;
  std::vector<fs::path> denied_directories_;
  bool denials_cut_ = false;
  std::vector<fs::path> changed_paths_;
  bool changed_paths_cut_ = false;
  bool moved_directory_ = false;
  int assets_ = 0;
  Execution execution_;
};

}  // namespace paddock
