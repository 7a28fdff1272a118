// The longer things that Paddock says to a model or an approver.
#pragma once

#include <optional>
#include <string>

#include "engine/src/calls/submission.h"

namespace paddock {

// Whom a model is told of when an ask was answered by `by`.
std::string_view RejecterOf(std::string_view by);

// A request in plain words. `question` is the command gate's, if it has one.
std::string AskSummary(const Submission& call, const Widening& request, const Confinement& present,
                       const std::optional<std::string>& question);

// Why a call whose ask ended without a standing approval does not run.
Error RefusalOf(const Ask& ask, Effect effect);

// What a model is told of the `reason` that came with an approval.
std::string AllowedNote(std::string_view reason);

// What a model is told while `ask` waits.
std::string PendingNotes(const Ask& ask);

// For a call that this engine will not run, and another may.
Report LeftToOthers();

// For a run whose end nobody saw.
Report Interrupted(bool engine_died);
// The same for a run whose engine is alive, but could not renew its lease.
Report LeaseEnded();

}  // namespace paddock
