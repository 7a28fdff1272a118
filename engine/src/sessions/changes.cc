#include "engine/src/sessions/changes.h"

#include "engine/src/runtime/event_pager.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/host_files.h"
#include "engine/src/undo/file_diff.h"

namespace paddock {

Result<SessionPolicy> PolicyForHistory(const Settings& settings, const SessionView& log) {
  SessionPolicy session = TRY(PolicyForHostFiles(settings, log));
  TRY(RequireThisMachine(settings, log.snapshot(), session.header.value));
  if (!session.header.value.history.empty()) return session;
  return Fail(Code::kInvalidArguments, "the session ", log.id(),
              " keeps no history of its workspace; make sessions with `history` (--history), or "
              "set history.enabled");
}

Result<WorkspaceChanges> ListChanges(const HistoryServices& services, const std::string& session,
                                     const ChangesOptions& query) {
  const SessionPolicy policy = TRY(services.log.Read([&](const Snapshot& snapshot) {
    return PolicyForHistory(services.settings, SessionView(snapshot, session));
  }));
  const fs::path wanted = Normal(policy.workspace() / query.path);
  if (!IsWithin(wanted, policy.workspace()) && !IsWithin(policy.workspace(), wanted)) {
    return Fail(Code::kInvalidArguments, "history covers only the workspace ", policy.workspace(),
                ", and ", wanted, " is not in it");
  }
  TRY(services.recorder.CatchUpOnRuns(policy.header.value));
  WorkspaceChanges found;
  TRY(services.log.Read([&](const Snapshot& snapshot) -> Status {
    found.to = TRY(LastSeq(snapshot, session, query.to));
    found.from = TRY(LastSeq(snapshot, session, query.from.value_or(policy.header.seq)));
    if (!query.from && found.from > found.to) found.from = 0;
    if (found.from <= found.to) return {};
    return Fail(Code::kInvalidArguments, "`from` is ", found.from, ", which is after `to`, ",
                found.to);
  }));

  const Contents contents(services.log, services.settings, policy.header.value);
  const NetChanges net =
      TRY(LoadNetChanges(services.log, session, contents, {found.from, found.to}));
  DiffMaker diffs({.contents = &contents, .max_bytes = query.max_diff_bytes});
  for (const auto& [path, span] : net.paths()) {
    if (path.empty() || !span.changed() || !IsWithin(InWorkspace(policy.workspace(), path), wanted))
      continue;
    const FileDiff& change =
        found.changes.emplace_back(diffs.Describe(policy.workspace(), path, span));
    const auto kept = [&](const PathState& state) {
      return IsKept(state) && (state.digest.empty() || contents.Has(state.digest));
    };
    if (span.opaque || !kept(span.before) || !kept(span.after))
      found.not_kept.push_back(change.path);
  }
  if (net.exact()) return found;
  found.changes.push_back({.path = policy.workspace(),
                           .note = "not kept: the exact names of some paths are no longer kept"});
  found.not_kept.push_back(policy.workspace());
  return found;
}

}  // namespace paddock
