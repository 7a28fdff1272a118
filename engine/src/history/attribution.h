// Whose a change is. A comparison says what changed, and the journals by whom.
#pragma once

#include <optional>
#include <vector>

#include "engine/src/history/journal.h"
#include "engine/src/history/snapshot.h"

namespace paddock {

// Where the whole log stood at some moment.
struct LogMoment {
  std::int64_t time = 0;
  Cursor cursor;
};

// What other sessions, of any engine, have done in a workspace.
struct Neighbours {
  AttemptedPaths attempts;
  bool unseen = false;  // One may have changed more than that.
};

// Those of `session` since `since`.
[[nodiscard]] Result<Neighbours> FindNeighbours(const Log& log, const Settings& settings,
                                                const SessionPolicy& session,
                                                const LogMoment& since);

// `runs` are the session's that have been open since its last comparison, the latest first.
ChangeAuthor AuthorOf(const PathDifference& difference, const std::vector<JournalledRun>& runs,
                      const Neighbours& neighbours);

}  // namespace paddock
