#include "engine/src/operator/disk.h"

#include <fcntl.h>

#include <cstdio>
#include <span>

#include "engine/src/files/disk_usage.h"
#include "engine/src/operator/selection.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/host_files.h"
#include "engine/src/sessions/remove_tree.h"
#include "engine/src/sessions/retention.h"

namespace paddock {
namespace {

struct LoggedUsage {
  SessionUsage usage;
  fs::path name;  // Of its scratch directory, and of a tenant's history. Empty if it has none here.
};

Result<LoggedUsage> UsageInLog(const Settings& settings, const SessionView& log) {
  const Snapshot& snapshot = log.snapshot();
  const Chain chain = TRY(FindSession(snapshot, log.id()));
  LoggedUsage found{.usage = {.session = log.id()}};
  found.usage.log_bytes = TRY(snapshot.BytesOf(log.id()));
  if (chain.sealed) {  // An import has no files, whichever its header names.
    found.usage.scratch_bytes = found.usage.history_bytes = 0;
    return found;
  }
  const SessionPolicy session = TRY(LoadHeaderAndLock(log));
  const Status here = RequireThisMachine(settings, snapshot, session.header.value);
  if (!here && here.error().code != Code::kWrongMachine) TRY(here);
  if (here) found.name = session.header.value.site.scratch.filename();
  return found;
}

std::int64_t ScratchBytes(const fs::path& scratch) {
  return MeasureDiskUsage({scratch, ScratchBeingCleared(scratch)});
}

// A failure is not kStorage, which would be taken for the log's.
Status RemoveScratch(const fs::path& path) {
  const Status removed = RemoveTree(path);
  return removed ? removed : Fail(Code::kIoError, removed.error().message);
}

// The policy of a session whose scratch directory may be cleared.
Result<SessionPolicy> IdlePolicy(const Settings& settings, const SessionView& log) {
  SessionPolicy session = TRY(PolicyForHostFiles(settings, log));
  const std::vector<std::string> running = TRY(RunningCalls(log));
  if (running.empty()) return session;
  return Fail(Code::kCallConflict, "the scratch directory of ", log.id(), " is in use by the call ",
              running.front(), "; wait for it, or end it with `paddock cancel ", log.id(), "`");
}

}  // namespace

Result<std::vector<SessionUsage>> MeasureSessions(const Log& log, const Settings& settings,
                                                  const Labels& labels,
                                                  const std::string& session) {
  constexpr size_t kSessionsPerRead = 200;  // No read of the log lasts through a walk of the disk.
  if (!session.empty() && !labels.empty())
    return Fail(Code::kInvalidArguments, "give either a session or labels, not both");
  std::vector<std::string> sessions = {session};
  if (session.empty())
    sessions = TRY(log.Read([&](const Snapshot& now) { return SessionsLabelled(now, labels); }));
  std::vector<SessionUsage> usages;
  for (std::span rest(sessions); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kSessionsPerRead));
    rest = rest.subspan(batch.size());
    std::vector<LoggedUsage> logged;
    TRY(log.Read([&](const Snapshot& snapshot) -> Status {
      for (const std::string& id : batch) {
        Result<LoggedUsage> one = UsageInLog(settings, SessionView(snapshot, id));
        if (!one && one.error().code == Code::kNotFound && session.empty()) continue;
        LoggedUsage found = TRY(std::move(one));
        logged.push_back(std::move(found));
      }
      return {};
    }));
    for (auto& [usage, name] : logged) {
      if (!name.empty()) {
        usage.scratch_bytes = ScratchBytes(settings.scratch_root() / name);
        usage.history_bytes = MeasureDiskUsage({settings.history_root() / name});
      }
      usages.push_back(std::move(usage));
    }
  }
  std::ranges::stable_sort(usages, std::greater(), &SessionUsage::total_bytes);
  return usages;
}

Result<std::int64_t> ClearScratchOf(Log& log, const Settings& settings, const std::string& session,
                                    const Actor& by, bool dry_run) {
  const auto idle = [&](const Snapshot& snapshot) {
    return IdlePolicy(settings, SessionView(snapshot, session));
  };
  const SessionPolicy found = TRY(log.Read(idle));
  const fs::path scratch = settings.scratch_root() / found.site().scratch.filename();
  const fs::path aside = ScratchBeingCleared(scratch);
  const std::int64_t bytes = ScratchBytes(scratch);
  if (dry_run || bytes == 0) return bytes;

  // It is put aside at one stroke, so a call that starts later has a fresh one to itself.
  TRY(RemoveScratch(aside));
  const auto log_it = [&](Transaction& transaction) -> Status {
    const SessionPolicy now = TRY(IdlePolicy(settings, transaction));
    if (now.header != found.header)
      return Fail(Code::kNotFound, "the session \"", session, "\" has been deleted or moved");
    TRY(LogSettings(transaction, now));
    TRY(transaction.Append(record::HostFileUse{
        .op = FileOp::kDelete, .area = FileArea::kScratch, .path = ".", .actor = by}));
    return {};
  };
  TRY(log.Change(session, log_it, Priority::kStop));
  if (std::rename(scratch.c_str(), aside.c_str()) != 0 && errno != ENOENT)
    return FailErrno(Code::kIoError, "cannot clear ", scratch);
  // A call that has started since the write gets it back, unless it has made a fresh one.
  if (const Result<SessionPolicy> still = log.Read(idle); !still) {
    if (::renameat2(AT_FDCWD, aside.c_str(), AT_FDCWD, scratch.c_str(), RENAME_NOREPLACE) == 0)
      TRY(still);
  }
  TRY(RemoveScratch(aside));
  return bytes;
}

}  // namespace paddock
