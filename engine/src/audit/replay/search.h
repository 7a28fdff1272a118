#pragma once

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"

namespace paddock {

// Audit::Calls.
[[nodiscard]] Status SearchCalls(const Log& log, const CallFilter& filter, const Progress& progress,
                                 const Sink<CallRecord>& sink);

}  // namespace paddock
