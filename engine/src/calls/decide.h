// What is to happen next to a call. Reads the log and the disk, and changes neither.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "approval/src/asks/answerers.h"
#include "engine/src/calls/call_state.h"
#include "engine/src/calls/submission.h"

namespace paddock {

// What a decision rests on. It is acted on only if this still holds within the write.
struct Situation {
  Standing standing;
  CallState call;
  std::optional<std::string> lock;
  bool expired = false;  // The call's ask is past its time.

  bool operator==(const Situation&) const = default;
};

[[nodiscard]] Result<Situation> Observe(const Core& core, const StoredSession& log,
                                        std::string_view call_id);

// What only the process that holds the call knows.
struct Circumstances {
  std::optional<Cancellation> cancelled;
  bool closing = false;
  bool hooks_due = false;
  std::optional<Error> hook_failure;
};

namespace next {

struct Return {  // There is nothing to log.
  Report report;
};
struct End {  // It ends without running.
  Report report;
};
struct AwaitOwner {};  // A living engine is running it.
struct AwaitAnswer {};
struct Void {
  Cancellation why;
};
struct RunHooks {};
struct Put {
  Ask ask;
  std::optional<Answer> ruling;
  std::string target_digest;
};
struct Start {
  Confinement confinement;
  std::optional<GateVerdict> gate;
  Intent intent;
};

using Step = std::variant<Return, End, AwaitOwner, AwaitAnswer, Void, RunHooks, Put, Start>;

}  // namespace next

// An error is one of the log's. A refusal is a Step.
[[nodiscard]] Result<next::Step> Decide(const Core& core, const SessionView& log,
                                        const Submission& call, const Situation& situation,
                                        const Circumstances& circumstances);

// Whether a process may be started under `confinement`: kStateExposed or kSandboxUnavailable.
[[nodiscard]] Status CheckRunnable(const Confinement& confinement, const Standing& standing,
                                   bool can_connect);

}  // namespace paddock
