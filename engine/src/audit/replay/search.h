#pragma once

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "presets/src/table.h"

namespace paddock {

// Audit::Calls.
[[nodiscard]] Status SearchCalls(const Log& log, const PresetTable& presets,
                                 const CallFilter& filter, const Progress& progress,
                                 const Sink<CallRecord>& sink);

}  // namespace paddock
