#include "engine/src/sessions/restore.h"

#include <fcntl.h>
#include <sys/file.h>

#include "engine/src/history/collection.h"
#include "engine/src/model/open_restore.h"
#include "engine/src/runtime/event_pager.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/undo/git_head.h"
#include "engine/src/undo/restorer.h"
#include "events/src/base/io.h"

namespace paddock {
namespace {

// Held by whoever works on a session's restore, in any process with this state directory. It dies
// with its holder.
class RestoreLock {
 public:
  RestoreLock() = default;
  RestoreLock(const RestoreLock&) = delete;
  RestoreLock& operator=(const RestoreLock&) = delete;
  // Closing is not enough if the host has forked meanwhile.
  ~RestoreLock() { ::flock(file_.get(), LOCK_UN); }

  Result<bool> Take(const Contents& contents) {
    TRY(MakePrivateDirectories(contents.own_directory()));
    name_ = contents.own_directory() / "restore.lock";
    file_.Reset(::open(name_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (file_ && ::flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK) return false;
    return FailErrno(Code::kStorage, "cannot lock ", name_);
  }

  // Notes the lease under which a restore is about to begin here. If that is lost, whoever would
  // finish the restore waits for the lease.
  void Sign(const Lease& lease) const {
    std::ignore = ::pwrite(file_.get(), lease.name().data(), lease.name().size(), 0);
  }
  bool SignedBy(const std::string& engine) const { return ReadFile(name_, 256) == engine; }

 private:
  fs::path name_;
  Fd file_;
};

tl::unexpected<Error> RestoreIsRunning() {
  return Fail(Code::kCallConflict, "another restore of this session is running; wait for it");
}

// Nothing runs, and nothing has started after the event `since`.
Status RequireIdle(const SessionView& log, std::int64_t since) {
  const std::vector<RunAddress> runs = TRY(ListOpenRuns(log));
  if (!runs.empty()) {
    return Fail(Code::kCallConflict, "the call \"", runs.front().call_id, "\"",
                runs.front().kind == RunKind::kJob ? " has a job that" : "",
                " is still running; wait for it, or end it with `paddock cancel ", log.id(), "`");
  }
  const std::optional<Event> start =
      TRY(log.Last({.type = record::ToolStart::kType, .from = since + 1}));
  if (!start) return {};
  return Fail(Code::kCallConflict, "a call ran while the restore was being planned; try again");
}

Restoration OutcomeOf(const RestorePlan& plan, const fs::path& workspace) {
  Restoration outcome;
  for (const auto& [path, step] : plan.steps)
    outcome.restored.push_back(InWorkspace(workspace, path));
  for (const auto& [path, obstacle] : plan.obstacles) {
    const std::array lists = {&outcome.conflicts, &outcome.not_kept, &outcome.left,
                              &outcome.failed};
    const fs::path& listed =
        lists.at(static_cast<size_t>(obstacle.kind))->emplace_back(InWorkspace(workspace, path));
    outcome.reasons[listed.native()] = obstacle.reason;
  }
  return outcome;
}

// Made for one request.
class SessionRestorer {
 public:
  SessionRestorer(const HistoryServices& services, SessionPolicy session)
      : services_(services), session_(std::move(session)) {}

  Result<bool> Finish() {
    const bool alone = TRY(lock_.Take(contents_));
    if (!alone) return false;
    const OpenRestore open = TRY(log_.Read([&](const Snapshot& snapshot) -> Result<OpenRestore> {
      TRY(RequireSameSession(SessionView(snapshot, id_), header_));
      return LoadOpenRestore(SessionView(snapshot, id_), session_);
    }));
    if (!open) return true;
    lease_ = TRY(log_.TakeLease());
    const bool elsewhere = TRY(GoesOnElsewhere(open->value));
    if (elsewhere) return false;
    const std::int64_t to = open->value.to;
    const NetChanges net = TRY(LoadNetChanges(log_, id_, contents_, {to, open->seq}));
    const bool head_moved = TRY(HeadMoved(to));
    const Recording recording = services_.recorder.Begin(header_, AuthorAt(open->seq));
    // One that can no longer be carried out still has to end, or no call would ever start.
    RestorePlan plan;
    if (const Result<Restorer> restorer = Restorer::Open(log_, settings_, session_, net)) {
      plan = TRY(restorer->Resume(open->seq, recording.journal.get(), lease_.get()));
    } else {
      for (const auto& [path, span] : net.paths()) plan.Block(path, Obstacle::Kind::kFailed, {});
    }
    record::SessionRestored end{open->seq, std::ssize(plan.obstacles), head_moved,
                                /*resumed=*/true};
    for (const auto& [path, obstacle] : plan.obstacles) {
      if (obstacle.kind == Obstacle::Kind::kConflict)
        end.disputed.push_back(PathDigest(log_, path));
    }
    TRY(End(recording, end));
    return true;
  }

  Result<Restoration> Run(const RestoreOptions& options, const DiskRoom& room) {
    std::int64_t to = 0;
    std::int64_t idle_at = 0;
    TRY(log_.Read([&](const Snapshot& snapshot) -> Status {
      const SessionView log(snapshot, id_);
      if (!options.dry_run) TRY(RequireUnlocked(log, session_));
      const std::optional<Event> turn = TRY(log.Last({.type = record::TurnStart::kType}));
      to = TRY(LastSeq(snapshot, id_, options.to.value_or(turn ? turn->seq : session_.header.seq)));
      idle_at = TRY(LastSeq(snapshot, id_, std::nullopt));
      return RequireIdle(log, idle_at);
    }));
    const bool alone = TRY(options.dry_run ? lock_.Take(contents_) : Finish());
    if (!alone) return RestoreIsRunning();
    TRY(services_.recorder.CatchUpOnRuns(header_));

    const NetChanges net = TRY(LoadNetChanges(log_, id_, contents_, {.from = to}));
    const Restorer restorer = TRY(Restorer::Open(log_, settings_, session_, net));
    RestorePlan plan = restorer.Plan();
    const bool head_moved = TRY(HeadMoved(to));
    if (plan.conflicts() > 0 && !options.skip_conflicts) plan.steps.clear();
    TRY(room.Admit(plan.growth()));
    Restoration outcome = OutcomeOf(plan, session_.workspace());
    if (!options.dry_run && !plan.steps.empty()) {
      const std::int64_t seq = TRY(Begin(
          {to, std::ssize(plan.steps), plan.conflicts(), log_.ActorFor(options.by)}, idle_at));
      const Recording recording =
          services_.recorder.BeginAt(header_, AuthorAt(seq), outcome.restored);
      TRY(restorer.CarryOut(plan, seq, recording.journal.get(), lease_.get()));
      TRY(End(recording, {seq, std::ssize(plan.obstacles), head_moved}));
      outcome = OutcomeOf(plan, session_.workspace());
    }
    outcome.to = to;
    outcome.head_moved = head_moved;
    return outcome;
  }

 private:
  static ChangeAuthor AuthorAt(std::int64_t seq) {
    return {.owner = ChangeOwner::kSession, .start_seq = seq};
  }

  // Machines that share a name need not share a state directory, and so the lock.
  Result<bool> GoesOnElsewhere(const record::SessionRestore& restore) const {
    if (!lease_ || lock_.SignedBy(restore.engine)) return false;
    return log_.Read([&](const Snapshot& snapshot) -> Result<bool> {
      return snapshot.IsPresent(restore.engine);
    });
  }

  Result<bool> HeadMoved(std::int64_t since) const {
    const Event event = TRY(
        log_.Read([&](const Snapshot& snapshot) { return SessionView(snapshot, id_).At(since); }));
    return HeadMovedSince(session_.site(), event.time);
  }

  Result<std::int64_t> Begin(record::SessionRestore restore, std::int64_t idle_at) {
    lease_ = TRY(log_.TakeLease());
    restore.engine = lease_ ? lease_->name() : log_.engine();
    if (lease_) lock_.Sign(*lease_);
    const auto append = [&](Transaction& transaction) -> Result<std::int64_t> {
      const SessionPolicy now = TRY(PolicyForHistory(settings_, transaction));
      TRY(RequireUnlocked(transaction, now));
      TRY(RequireIdle(transaction, idle_at));
      const OpenRestore open = TRY(LoadOpenRestore(transaction, now));
      if (open) return RestoreIsRunning();
      if (now != session_)
        return Fail(Code::kCallConflict, "the session's policy has just changed; try again");
      TRY(LogSettings(transaction, now));
      return transaction.Append(restore);
    };
    return log_.Change(id_, append, Priority::kNormal, lease_);
  }

  Status End(const Recording& recording, const record::SessionRestored& restored) const {
    CallResult unused;
    services_.recorder.End(recording, unused);
    const auto append = [&](Transaction& transaction) -> Status {
      const SessionPolicy now = TRY(LoadHeaderAndLock(transaction));
      const OpenRestore open = TRY(LoadOpenRestore(transaction, now));
      if (open && open->seq == restored.start_seq) TRY(transaction.Append(restored));
      return {};
    };
    return log_.Change(id_, append, Priority::kStop).map_error([](Error error) {
      error.message =
          "the files were restored, but the end of that could not be logged: " + error.message;
      return error;
    });
  }

  const HistoryServices& services_;
  Log& log_ = services_.log;
  const Settings& settings_ = services_.settings;
  const SessionPolicy session_;
  const Header& header_ = session_.header.value;
  const std::string& id_ = header_.id;
  const Contents contents_{log_, settings_, header_};
  RestoreLock lock_;
  std::shared_ptr<const Lease> lease_;  // Null where presence cannot run out.
};

}  // namespace

Result<Restoration> RestoreWorkspace(const HistoryServices& services, const std::string& session,
                                     const RestoreOptions& options, const DiskRoom& room) {
  SessionPolicy policy = TRY(services.log.Read([&](const Snapshot& snapshot) {
    return PolicyForHistory(services.settings, SessionView(snapshot, session));
  }));
  return SessionRestorer(services, std::move(policy)).Run(options, room);
}

Result<bool> FinishRestore(const HistoryServices& services, const std::string& session) {
  using Unfinished = std::optional<SessionPolicy>;
  Unfinished policy = TRY(services.log.Read([&](const Snapshot& snapshot) -> Result<Unfinished> {
    const SessionView log(snapshot, session);
    const SessionPolicy brief = TRY(LoadHeaderAndLock(log));
    const OpenRestore open = TRY(LoadOpenRestore(log, brief));
    if (!open) return std::nullopt;
    TRY(RequireUnlocked(log, brief));
    return PolicyForHistory(services.settings, log);
  }));
  return policy ? SessionRestorer(services, *std::move(policy)).Finish() : true;
}

}  // namespace paddock
