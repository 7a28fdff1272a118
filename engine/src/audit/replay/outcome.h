// What came of a call. It is worked out here alone, and every view of the log only shows it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <paddock/audit.h>

#include "engine/src/model/call_state.h"

namespace paddock {

// How things stand for a call that the log leaves open.
struct Prospects {
  std::int64_t now = 0;
  // Its end could still be logged here: it was neither imported, nor copied by a fork.
  bool live = false;
  bool engine_lost = false;  // It was started by an engine that is gone.
};

// What the sandbox said of its job, or else of the call itself. Null if it said nothing.
const SandboxFacts* LastSandboxFacts(const CallState& call);

// Sets `status`, `code`, `denied`, `job_status`, `approvals` and `outcome`.
void TellOutcome(const CallState& call, const Prospects& prospects, CallRecord& record);

// A clause that explains it, such as "nobody answered its ask in time, so it never ran".
std::string_view OutcomeInWords(CallOutcome outcome);

// For one of the call's own asks: whether it was allowed and that was not voided, and in words.
bool StandsAllowed(const CallRecord& call, const Ask& ask);
std::string AnswerInWords(const CallRecord& call, const Ask& ask);

}  // namespace paddock
