// Choosing sessions by their labels, and going through many of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <paddock/operator.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

[[nodiscard]] Result<bool> HasLabels(const SessionView& log, const Labels& labels);

// Up to `limit` sessions with all of `labels`, oldest first. kNotFound if there are labels, and no
// such session.
[[nodiscard]] Result<std::vector<std::string>> SessionsLabelled(const Snapshot& snapshot,
                                                                const Labels& labels,
                                                                std::int64_t limit = kEndOfLog);

// Parents come before their children.
[[nodiscard]] Result<std::vector<std::string>> SelectSessions(const Log& log,
                                                              const SessionSelection& selection);

// Calls `act`, which must heed `dry_run` itself, once for each session that is selected, and for
// each that comes to be meanwhile. After a failure of the storage it tries no more.
[[nodiscard]] Result<BulkResult> ForEachSelected(
    const Log& log, const SessionSelection& selection,
    const std::function<Status(const std::string& session)>& act);

// Operator::Sessions.
[[nodiscard]] Status StreamSessions(const Log& log, const Settings& settings,
                                    const SessionQuery& query, const Sink<SessionInfo>& sink);

}  // namespace paddock
