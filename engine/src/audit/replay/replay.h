// One session, read from its first event on.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Its calls as of the event `last`, in the order in which they were sent.
[[nodiscard]] Result<std::vector<CallRecord>> ReplayCalls(const Log& log, const Settings& settings,
                                                          const std::string& session,
                                                          std::int64_t last,
                                                          const Progress& progress);

// Audit::Timeline and Audit::Follow.
[[nodiscard]] Status Narrate(const Log& log, const Settings& settings, const std::string& session,
                             std::optional<std::int64_t> at, const Progress& progress,
                             const Sink<TimelineEntry>& sink);
[[nodiscard]] Status NarrateUntil(const Log& log, const Settings& settings,
                                  const std::string& session, const std::stop_token& stop,
                                  const Sink<TimelineEntry>& sink);

}  // namespace paddock
