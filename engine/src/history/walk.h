// The walk that finds what a workspace holds now.
#pragma once

#include <stop_token>

#include "engine/src/history/journal.h"
#include "engine/src/history/snapshot.h"

namespace paddock {

struct WalkPlan {
  const WorkspaceReader& reader;
  ContentKeeper keep;
  // Whether there is room by now for a file of this size, for which there was none.
  std::function<bool(std::int64_t size)> fits;
  // If set, the directories that it does not reach into are taken to be as they were.
  const AttemptedPaths* only = nullptr;
  std::stop_token stop;
};

// Gives `next` every path. It reads only the files that have been touched since `previous`.
[[nodiscard]] Status WalkWorkspace(const WalkPlan& plan, SnapshotReader& previous,
                                   SnapshotWriter& next);

}  // namespace paddock
