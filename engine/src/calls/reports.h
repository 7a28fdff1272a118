// Small makings of a Report.
#pragma once

#include <string>
#include <string_view>

#include "engine/src/policy/standing.h"

namespace paddock {

// Adds a line to the notes.
void AddNote(CallResult& result, std::string_view note);

// A call that was refused or could not be run, as its code implies.
Report NothingRan(const Error& error);

Report Cancelled(std::string_view reason = {});

// Not logged: the call stays as it is, for whichever engine is sent it next.
Report LeftToOthers();

// If the call met a denial, adds the marker and, where asking is possible, the request to retry
// with.
void AdviseOnDenial(CallResult& result, const Confinement& confinement, const Standing& standing);

// The result for the caller, with its `text`.
CallResult Finished(Report report);

}  // namespace paddock
