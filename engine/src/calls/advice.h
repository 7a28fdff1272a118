// What a model is told of the sandbox's part in how its call went.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

struct Advice {
  std::optional<Widening> retry;
  bool barred = false;           // A rule would reject the request that is needed.
  bool whole_workspace = false;  // The mode workspace-write could be asked for in its place.
  std::vector<std::string> causes;
};

// Whether a confined call met a denial, or a command failed.
bool NeedsAdvice(const CallResult& result);

// For a call that ran `command`, if any, under `under`. Looks at the disk.
Advice Advise(const CallResult& result, const std::string& command, const Confinement& under,
              const SessionPolicy& session, const std::vector<ApprovalRule>& rules);

// Puts it into the result's `retry` and notes.
void AddAdvice(CallResult& result, Advice advice);

}  // namespace paddock
