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

// Adds the calls and messages among the events that `replay.session` counts.
[[nodiscard]] Status ReplayEvents(const Log& log, const Settings& settings,
                                  const Progress& progress, Replay& replay);

// Sets `call` in those findings that name an event of one of the session's calls.
void LinkToCalls(const Log& log, const std::string& session, std::vector<Finding>& findings);

// Audit::Timeline and Audit::Follow.
[[nodiscard]] Status Narrate(const Log& log, const Settings& settings, const std::string& session,
                             std::optional<std::int64_t> at, const Progress& progress,
                             const Sink<TimelineEntry>& sink);
[[nodiscard]] Status NarrateUntil(const Log& log, const Settings& settings,
                                  const std::string& session, const std::stop_token& stop,
                                  const Sink<TimelineEntry>& sink);

}  // namespace paddock
