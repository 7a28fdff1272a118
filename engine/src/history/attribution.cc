#include "engine/src/history/attribution.h"

#include <map>

#include "engine/src/model/tags.h"

namespace paddock {
namespace {

bool AttemptedByInode(const AttemptedPaths& attempts, const PathDifference& difference) {
  return attempts.CoversInode(difference.before.inode) ||
         attempts.CoversInode(difference.after.inode);
}

bool Attempted(const AttemptedPaths& attempts, const PathDifference& difference) {
  return attempts.Covers(difference.path) || AttemptedByInode(attempts, difference);
}

// Whether the file's times show a change that these attempts, which cover it, do not account for:
// one before the first of them, or one after the file came with its directory.
bool ShowsAnotherHand(const AttemptedPaths& attempts, const PathDifference& difference) {
  const auto& [path, before, after, time_ns, unseen] = difference;
  if (AttemptedByInode(attempts, difference)) return false;
  if (attempts.Names(path)) return attempts.FoundEdited(path) > before.mtime_ns;
  return after.kind != PathKind::kDirectory && after.ctime_ns > attempts.RenamedAt(path);
}

void AddEndedRun(const CallResult& result, bool job, Neighbours& neighbours) {
  // A call that tends a job changes nothing itself.
  if (!MayHaveRun(result.status) || (!job && result.job_id)) return;
  const bool moved = result.sandbox && result.sandbox->moved_directory;
  neighbours.unseen =
      neighbours.unseen || !result.changed_paths || result.changed_paths_cut || moved;
  if (!result.changed_paths) return;
  for (const fs::path& path : *result.changed_paths) neighbours.attempts.AddPath(path.native());
}

Status AddNeighbour(const SessionView& log, const fs::path& workspace, std::int64_t from,
                    std::int64_t since, Neighbours& neighbours) {
  const std::vector<RunAddress> open = TRY(ListOpenRuns(log));
  for (const RunAddress& run : open)
    neighbours.unseen = neighbours.unseen || log.snapshot().IsPresent(run.engine);
  const auto add = Overloaded{
      [&](const record::ToolResult& end) { AddEndedRun(end.report.result, false, neighbours); },
      [&](const record::JobEnd& end) { AddEndedRun(end.report.result, true, neighbours); },
      [&](const record::HookResult&) { neighbours.unseen = true; },
      [&](const record::HostFileUse& use) {
        if (use.op >= FileOp::kWrite && use.area == FileArea::kWorkspace)
          neighbours.attempts.AddPath((workspace / use.path).native());
      },
      [&](const record::SessionChanged& changed) {
        const ChangeOwner owner = changed.author.owner;
        if (owner == ChangeOwner::kOther || owner == ChangeOwner::kUnknown) return;
        for (const Transition& change : changed.changes)
          neighbours.attempts.AddPath((workspace / change.path).native());
      },
      [](const auto&) {},
  };
  return log.Scan({.from = from}, [&](const Event& event) {
    if (event.time < since) return true;
    if (const Result<Record> record = DecodeRecord(event)) std::visit(add, *record);
    return true;
  });
}

// The sessions that have logged something since `since` or have something under way, each with the
// seq from which on it is news.
Result<std::map<std::string, std::int64_t>> ActiveSessions(const Snapshot& snapshot,
                                                           const LogMoment& since) {
  std::map<std::string, std::int64_t> active;
  const std::vector<EventAddress> live = TRY(snapshot.Find(kLiveTag));
  for (const EventAddress& address : live) active.emplace(address.session, kEndOfLog);
  const std::vector<SessionChange> changes = TRY(snapshot.ChangesSince(since.cursor));
  for (const SessionChange& change : changes) {
    std::int64_t& from = active.emplace(change.session, kEndOfLog).first->second;
    from = std::min(from, change.first_seq);
  }
  active.erase(std::string(kStoreChain));
  return active;
}

}  // namespace

Result<Neighbours> FindNeighbours(const Log& log, const Settings& settings,
                                  const SessionPolicy& session, const LogMoment& since) {
  const fs::path workspace = session.site().workspace;
  Neighbours neighbours{AttemptedPaths(workspace)};
  std::vector<fs::path> journals;
  TRY(log.Read([&](const Snapshot& snapshot) -> Status {
    const auto active = TRY(ActiveSessions(snapshot, since));
    for (const auto& [id, from] : active) {
      if (id == session.header.value.id) continue;
      const SessionView view(snapshot, id);
      const Result<SessionPolicy> other = LoadHeaderAndLock(view);
      if (!other) continue;
      const fs::path theirs = other->site().workspace;
      if (!IsWithin(theirs, workspace) && !IsWithin(workspace, theirs)) continue;
      TRY(AddNeighbour(view, theirs, from, since.time, neighbours));
      if (!other->header.value.history.empty())
        journals.push_back(Contents(log, settings, other->header.value).own_directory() / "runs");
    }
    return {};
  }));
  for (const fs::path& directory : journals) {
    const std::vector<JournalledRun> runs = TRY(ReadJournals(directory, workspace));
    for (const JournalledRun& run : runs) {
      if (!run.abandoned_ns) neighbours.attempts.Merge(run.attempts);
    }
  }
  neighbours.attempts.Seal();
  return neighbours;
}

ChangeAuthor AuthorOf(const PathDifference& difference, const std::vector<JournalledRun>& runs,
                      const Neighbours& neighbours) {
  const auto verdict = [&](const JournalledRun& run, bool certain) {
    ChangeAuthor author = run.author;
    if (!certain || Attempted(neighbours.attempts, difference))
      author.owner = ChangeOwner::kUnknown;
    return author;
  };
  const auto in_time = [&](const JournalledRun& run) {
    return !run.abandoned_ns || difference.time_ns <= *run.abandoned_ns;
  };
  // The time of a directory or of a removal is also that of every change beside it.
  const bool dated = difference.after.kind == PathKind::kFile;
  const auto attempted = [&](const JournalledRun& run) {
    return Attempted(run.attempts, difference);
  };
  // Of several runs, the others' changes are no news to the one that came to the path first.
  const auto explains = [&](const JournalledRun& run) {
    return attempted(run) && !ShowsAnotherHand(run.attempts, difference);
  };
  if (const auto run = std::ranges::find_if(runs, attempted); run != runs.end())
    return verdict(*run, (!dated || in_time(*run)) && std::ranges::any_of(runs, explains));
  const auto blind = std::ranges::find_if(runs, &JournalledRun::blind);
  if (blind == runs.end()) return {.owner = ChangeOwner::kOther};
  const bool alone = std::ranges::count_if(runs, &JournalledRun::blind) == 1 && !neighbours.unseen;
  return verdict(*blind, alone && blind->kind != RunKind::kJob && !blind->lost && in_time(*blind));
}

}  // namespace paddock
