#pragma once

#include <string_view>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Audit::Report, for the events that `session` counts.
[[nodiscard]] Status WriteReport(const Log& log, const Settings& settings,
                                 const SessionInfo& session, const Verdict& verdict,
                                 const Progress& progress, const Sink<std::string_view>& sink);

}  // namespace paddock
