// The disk's side of a restore: what the plan needs to know, and the carrying out of its steps.
#pragma once

#include <cstdint>

#include "engine/src/history/journal.h"
#include "engine/src/history/workspace_reader.h"
#include "engine/src/undo/plan.h"
#include "engine/src/undo/tree_writer.h"
#include "events/src/log/lease.h"

namespace paddock {

// For one thread. It may change what the session's policy lets a call change, and under read-only
// what workspace-write would.
class Restorer {
 public:
  // Fails with kRootChanged if the workspace is gone or leads elsewhere.
  [[nodiscard]] static Result<Restorer> Open(const Log& log, const Settings& settings,
                                             const SessionPolicy& session, const NetChanges& net);

  RestorePlan Plan(bool resumed = false) const;
  // `seq` is that of session/restore. `journal` and `lease` may be null. A step that fails becomes
  // an obstacle, and the others go ahead. Once the lease has ended it stops, as in a crash.
  [[nodiscard]] Status CarryOut(RestorePlan& plan, std::int64_t seq, const RunJournal* journal,
                                const Lease* lease) const;
  // Clears up after a restore that stopped, and does what it had left to do.
  [[nodiscard]] Result<RestorePlan> Resume(std::int64_t seq, const RunJournal* journal,
                                           const Lease* lease) const;

 private:
  Restorer(const Log& log, const Settings& settings, const SessionPolicy& session,
           const NetChanges& net, Fence fence);

  TreeWriter WriterFor(std::int64_t seq, const RunJournal* journal) const;
  bool HoldsOnly(const std::string& path,
                 const std::function<bool(const std::string&)>& accept) const;
  Status Replace(TreeWriter& writer, const std::string& path, const PathState& from,
                 const PathState& to) const;

  const SessionPolicy& session_;
  const NetChanges& net_;
  Contents contents_;
  WorkspaceReader reader_;
  Fence fence_;
};

}  // namespace paddock
