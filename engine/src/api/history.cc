// The methods of Session that read its history back.
#include <paddock/session.h>

#include "engine/src/api/core.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/fill.h"
#include "engine/src/sessions/lifecycle.h"
#include "engine/src/sessions/restore.h"

namespace paddock {
namespace {

// Ends the runs that a dead engine left, which would otherwise seem to go on.
Status CloseOrphansOf(Core& core, const std::string& session) {
  const Orphans& orphans = core.calls().supervisor.orphans;
  const bool any = TRY(core.log().Read(
      [&](const Snapshot& snapshot) { return orphans.AnyIn(SessionView(snapshot, session), {}); }));
  if (!any) return {};
  const auto close = [&](Transaction& log) { return orphans.Close(log, core.config()); };
  return core.log().Change(session, close, Priority::kStop);
}

Result<DiskRoom> RoomOf(Core& core, const std::string& session) {
  const SessionPolicy policy = TRY(core.log().Read([&](const Snapshot& snapshot) {
    return PolicyForHistory(core.settings(), SessionView(snapshot, session));
  }));
  return MeasureDiskRoom(core.log(), core.settings(), policy.header.value);
}

}  // namespace

Result<WorkspaceChanges> Session::Changes(const ChangesOptions& query) const {
  return ListChanges(core_->history(), id_, query);
}

Result<Restoration> Session::Restore(const RestoreOptions& options) const {
  const DiskRoom room = TRY(RoomOf(*core_, id_));
  TRY(CloseOrphansOf(*core_, id_));
  return RestoreWorkspace(core_->history(), id_, options, room);
}

Result<ForkedSession> Session::ForkInto(const fs::path& workspace,
                                        const ForkOptions& options) const {
  if (workspace.empty())
    return Fail(Code::kInvalidArguments, "the path of the fork's workspace is empty");
  ForkedSession fork;
  const auto fill = [&](const SessionPolicy& source, std::int64_t at, const Site& site) -> Status {
    if (source.header.value.history.empty()) return {};
    TRY(FinishRestore(core_->history(), id_));
    // A tenant's fork is a new tenant, and uses none of this one's room.
    const DiskRoom room = TRY(source.header.value.parent ? RoomOf(*core_, id_) : DiskRoom());
    fork.not_kept = TRY(FillWorkspace(core_->history(), source, at, site.workspace, room));
    return {};
  };
  const ForkPlace place{workspace, [&] { return core_->Probed().backend; }, fill};
  const std::string id = TRY(ForkSession(core_->log(), core_->settings(), id_, options, &place));
  fork.session = TRY(core_->log().Read(
      [&](const Snapshot& snapshot) { return DescribeSession(core_->settings(), snapshot, id); }));
  return fork;
}

}  // namespace paddock
