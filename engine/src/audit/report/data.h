// What the report's script draws the page from.
#pragma once

#include <string_view>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// One JSON object, in pieces, in which no "<" occurs and every text is printable. Its `items` are
// the calls, the messages and the other events in words, in no order.
[[nodiscard]] Status WriteReportData(const Log& log, const Settings& settings,
                                     const SessionInfo& session, const Verdict& verdict,
                                     const Progress& progress, const Sink<std::string_view>& sink);

}  // namespace paddock
