// The one way in which anything runs: a call's work, a job or a hook. Its start is logged before it
// begins, a cancel from any process stops it, and its end is logged, if need be at a later attempt.
// Where presence is a lease, all of that happens under one, and the run ends when the lease does.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/src/calls/credential_values.h"
#include "engine/src/calls/disk_meters.h"
#include "engine/src/calls/in_flight.h"
#include "engine/src/calls/orphans.h"
#include "engine/src/calls/submission.h"
#include "engine/src/history/recorder.h"
#include "engine/src/runtime/pools.h"
#include "engine/src/runtime/settings.h"
#include "engine/src/tools/work.h"

namespace paddock {

// The call that a run belongs to.
struct RunOwner {
  const Submission& call;
  const Subject& subject;
  const InFlight::Ticket& ticket;
  const Executor& strand;
  const std::string& tenant;
  const LimitedTrees& limits;
  const Header& header;
};

struct RunPlan {
  RunKind kind = RunKind::kCall;
  Work work;
  SessionPolicy policy;  // With the next two, for the advice after a denial or a failure.
  Confinement confinement;
  std::string command;
  ProcessObserver observer;  // Without `on_end`.
  std::stop_token stop;      // One more way to stop it.
  // Appends the start, in the name of `engine`, and returns its seq, or nothing if the plan no
  // longer holds.
  std::function<Result<std::optional<std::int64_t>>(Transaction&, const std::string& engine)>
      log_start;
  // Called once on the owner's strand, after the first attempt to log the end.
  std::function<void(Report report, const Status& logged)> done;
  // Where a command is kept, for an owner that wants to inspect it once it has begun.
  std::shared_ptr<Process> process = std::make_shared<Process>();
  std::chrono::milliseconds queued{};  // How long its call has waited for its turn.
};

struct Supervisor {
  // Call it on the owner's strand. Returns whether the run has started; only then is `done` called.
  [[nodiscard]] Result<bool> Start(const RunOwner& owner, RunPlan plan) const;

  Log& log;
  const Settings& settings;
  Pools& pools;
  const Sandbox& sandbox;  // It outlasts every ticket.
  const Orphans orphans;
  const CredentialValues& credentials;
  mutable DiskMeters disk{log, settings, pools.measures};
  mutable Recorder history{log, settings,
                           std::bind_front(RoomForHistory, std::cref(log), std::cref(settings))};
};

}  // namespace paddock
