// What is to happen next to a call. A pure function of one struct.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>

#include "approval/src/asks/answerers.h"
#include "engine/src/calls/in_flight.h"
#include "engine/src/calls/inspection.h"
#include "engine/src/calls/precedent.h"
#include "engine/src/sessions/lineage.h"

namespace paddock {

// What the log said, in one snapshot.
struct Observation {
  Chain chain;
  std::int64_t now = 0;
  SessionPolicy policy;
  std::optional<std::string> lock;  // See FindLock.
  CallState call;
  std::optional<Report> abandoned;  // The end for a call that started, and that nobody is running.
  bool orphans = false;             // The session has other such runs.
  bool sandbox_failed = false;      // In this turn. Only read for an edit.
  bool earlier_turn = false;        // The call has ended, and it began before this turn.
  std::optional<Confinement> job;   // Of the job that the call would type into, if that is running.
  LimitedTrees limits;
  bool restoring = false;  // A restore of the workspace has begun, and has no end yet.
  std::vector<std::string> ancestors;

  bool expired() const { return call.ask() != nullptr && now >= call.ask()->ask().expires_at; }
};

// All that one send of a call knows.
struct PipelineState {
  enum class Slot { kNone, kQueued, kHeld };

  Observation seen;
  Interruption interruption;
  std::optional<Inspection> inspection;
  std::optional<Precedent> precedent;
  std::optional<Status> rehearsal;    // Of the command under what it asks for.
  std::optional<Status> directories;  // The making of those that were approved.
  std::optional<bool> caught_up;      // Whether the changes of orphans could be logged.
  Slot slot = Slot::kNone;
  std::optional<Status> before_hooks;  // Absent until they have run.
  bool asked_here = false;             // This send logged the ask.
  bool unanswered = false;             // Every answerer has passed.
};

namespace step {

// It ends: with nothing to log, or with a result.
struct Return {
  Report report;
};
struct End {
  Report report;
};
// A send that only prepares has nothing more to do.
struct Ready {
  bool logged = false;  // The log says so already.
};

// The decision needs more to go on.
struct Inspect {};
struct LoadPrecedent {
  Widening request;
  std::vector<fs::path> missing;
};
struct Rehearse {
  fs::path workdir;
  Confinement confinement;
};
struct ClaimSlot {};

// Something is logged.
struct CatchUp {};  // What orphans have changed in the workspace, for their ends to say.
struct CloseOrphans {};
struct Enqueue {};  // The call, so that a cancel from another process can find it.
struct OpenAsk {
  Ask ask;
  std::optional<Answer> ruling;
  std::string target_digest;
  std::vector<fs::path> new_directories;
};
struct SettleAsk {
  Outcome outcome = Outcome::kCancelled;
  Cancellation why;
};

// It waits.
struct AwaitOwner {};  // For the engine that is running it.
struct AwaitAnswer {};
struct AwaitSlot {};
struct AwaitRestore {};  // And finishes it, if nobody is working on it.

// Something runs.
struct RunHooks {};
struct MakeDirectories {
  std::vector<fs::path> paths;
};
struct Start {
  Confinement confinement;
  std::optional<GateVerdict> gate;
  Operands operands;
};

}  // namespace step

using Step = std::variant<step::Return, step::End, step::Ready, step::Inspect, step::LoadPrecedent,
                          step::Rehearse, step::ClaimSlot, step::CloseOrphans, step::Enqueue,
                          step::OpenAsk, step::SettleAsk, step::AwaitOwner, step::AwaitAnswer,
                          step::AwaitSlot, step::AwaitRestore, step::CatchUp, step::RunHooks,
                          step::MakeDirectories, step::Start>;

Step Decide(const Config& config, const Submission& call, const PipelineState& state);

}  // namespace paddock
