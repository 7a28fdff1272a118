// Logging the end of a call, a job or a hook.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/calls/submission.h"
#include "engine/src/sessions/locks.h"

namespace paddock {

// An end as it may be logged. It is made before the write, since masking takes time.
struct RunEnd {
  RunKind kind = RunKind::kCall;
  std::optional<std::int64_t> start_seq;  // Absent for a call that never started.
  Report report;
  std::string subject;
  std::vector<std::string> refusals;
};

// `report` names its call and tool.
RunEnd PrepareEnd(const Log& log, const Config& config, const Report& report,
                  const Subject& subject, RunKind kind = RunKind::kCall,
                  std::optional<std::int64_t> start_seq = {});

// Does nothing if that end is logged. A cancel does not wait for the log, so an end may have to log
// `cancelled` first. Returns whether this refusal or denial has tripped the breaker.
[[nodiscard]] Result<bool> LogEnd(Transaction& transaction, const Config& config, RunEnd end,
                                  const std::optional<Cancellation>& cancelled);

// Tells the model that the breaker has tripped.
void NoteStall(CallResult& result, const Config& config);

}  // namespace paddock
