// All that a decision needs to know of the disk.
#pragma once

#include <optional>
#include <string>

#include "engine/src/calls/gate.h"
#include "engine/src/calls/requested_path.h"
#include "engine/src/calls/submission.h"
#include "engine/src/model/session_policy.h"

namespace paddock {

struct Inspection {
  SessionPolicy policy;   // It holds for as long as this does.
  Operands operands;      // With the workdir resolved.
  Result<Gating> gating;  // Also fails for a call that would fail whatever an ask's answer.
  // These are for an ask.
  std::vector<RequestedPath> paths;  // Those that the request names.
  Confinement visible;               // See model/widening.h.
  std::vector<fs::path> targets;     // See Tool::Targets.
  std::optional<std::string> preview;
  std::string target_digest;  // Which only the log can make.
};

// Whether Inspect would look at the disk. Most calls give it no cause to.
bool NeedsInspection(const Submission& call, const SessionPolicy& session, bool asked);

// For a call without a fault. `asked` says whether it has an ask already.
Inspection Inspect(const Config& config, const Submission& call, SessionPolicy session, bool asked);

}  // namespace paddock
