#include "engine/src/sessions/retention.h"

#include <chrono>
#include <map>
#include <set>
#include <span>
#include <thread>

#include "engine/src/history/collection.h"
#include "engine/src/model/tags.h"
#include "engine/src/runtime/progress_meter.h"
#include "engine/src/sessions/activity.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/sessions/remove_tree.h"
#include "engine/src/sessions/store_chain.h"
#include "sandbox/src/policy/temporary.h"

namespace paddock {
namespace {

using SessionIds = std::vector<std::string>;

// It names no directory for an import, whose header names some other session's, or any at all.
Result<record::StoreDeleted> DeletionOf(const SessionView& log, const Actor& by) {
  const Chain chain = TRY(log.snapshot().Describe(log.id()));
  record::StoreDeleted deletion{.chain = {log.id(), chain.events, chain.head}, .actor = by};
  const Result<SessionPolicy> policy = LoadHeaderAndLock(log);
  if (chain.sealed || !policy) return deletion;
  // The state directory may have been moved since, so only the names count.
  deletion.scratch = policy->header.value.site.scratch.filename();
  deletion.history = policy->header.value.history;
  return deletion;
}

Result<SessionIds> ClaimTree(Writer& writer, const std::string& session) {
  TRY(writer.Claim(session));
  SessionIds tree = TRY(SessionTree(writer, session));
  for (const std::string& member : tree) TRY(writer.Claim(member));
  return tree;
}

template <typename Body>
Result<SessionIds> WriteErasure(Log& log, const Body& body) {
  return log.Write({.changes = {std::string(kStoreChain)}, .priority = Priority::kStop}, body);
}

Status EraseSessions(Writer& writer, const SessionIds& sessions, const Actor& by) {
  for (const std::string& session : sessions) {
    const record::StoreDeleted deletion = TRY(DeletionOf(SessionView(writer, session), by));
    TRY(AppendToStoreChain(writer, deletion));
    TRY(writer.Delete(session));
  }
  return {};
}

// Removes the files of the deletions that the store's chain records from `from` on, and then the
// deleted text.
Status RemoveRemains(const Log& log, const Settings& settings, std::int64_t from, Erased& erased) {
  std::vector<record::StoreDeleted> deletions;
  TRY(log.Read([&](const Snapshot& snapshot) {
    return snapshot.Scan(kStoreChain, {.type = record::StoreDeleted::kType, .from = from},
                         [&](const Event& event) {
                           if (auto gone = ReadRecord<record::StoreDeleted>(event))
                             deletions.push_back(*std::move(gone));
                           return true;
                         });
  }));
  Status removed = RemoveFilesOf(settings, deletions);
  const Remains remains = TRY(log.store().and_then(&Store::Purge));
  erased.stray_copies = remains != Remains::kNothing;
  if (remains == Remains::kText) {
    erased.warnings.emplace_back(
        "deleted text is still in the log's files, since a long read or a full disk kept it from "
        "being overwritten; when that is over, `paddock session prune` or `paddock compact` "
        "finishes the work");
  }
  return removed;
}

Result<bool> AnyHasLiveCalls(const Snapshot& snapshot, const SessionIds& sessions) {
  for (const std::string& session : sessions) {
    const SessionView log(snapshot, session);
    const std::optional<Event> live = TRY(log.Last({.tag = kLiveTag}));
    const SessionIds running = TRY(RunningCalls(log));
    if (live || !running.empty()) return true;
  }
  return false;
}

// Erases trees of sessions from the log, each in a write of its own.
class TreeEraser {
 public:
  TreeEraser(Log& log, const Actor& by) : log_(log), by_(by) {}

  // Returns those that are still busy.
  SessionIds Try(SessionIds sessions) {
    std::erase_if(sessions, [&](const std::string& session) { return Settle(session); });
    return sessions;
  }

  ErasedTrees Finish(const SessionIds& busy) {
    for (const std::string& session : busy) {
      done_.failed.push_back(
          {session,
           {Code::kSessionLocked,
            Cat("the session ", session, " is locked but not deleted, since a call in it has not ",
                "ended; end the process that runs the call, and try again")}});
    }
    std::erase_if(done_.failed, [&](const auto& one) { return gone_.contains(one.session); });
    return std::move(done_);
  }

  // The seq in the store's chain from which the deletions are recorded.
  std::int64_t first_record() const { return first_record_; }

 private:
  // Returns whether it is erased or has failed.
  bool Settle(const std::string& session) {
    if (gone_.contains(session)) return true;  // It went with its parent.
    const auto write = [&](Writer& writer) { return EraseOrLock(writer, session); };
    const Result<SessionIds> tree = storage_.and_then([&] { return WriteErasure(log_, write); });
    if (!tree) {
      done_.failed.push_back({session, tree.error()});
      if (storage_ && tree.error().code == Code::kStorage)
        storage_ = Fail(Code::kStorage, "it was not tried, after the failure of ", session);
      return true;
    }
    gone_.insert(tree->begin(), tree->end());
    done_.erased.deleted.insert(done_.erased.deleted.end(), tree->begin(), tree->end());
    return !tree->empty();
  }

  // The lock ends what runs, and keeps a busy host from starting more.
  Result<SessionIds> EraseOrLock(Writer& writer, const std::string& session) {
    SessionIds tree = TRY(ClaimTree(writer, session));
    const bool busy = TRY(AnyHasLiveCalls(writer, tree));
    if (busy) {
      TRY(SetLock(writer, session, true, by_, "it is being deleted"));
      return SessionIds();
    }
    const Chain records = TRY(writer.Describe(kStoreChain));
    first_record_ = std::min(first_record_, records.events);
    TRY(EraseSessions(writer, tree, by_));
    return tree;
  }

  Log& log_;
  const Actor& by_;
  ErasedTrees done_;
  std::set<std::string> gone_;
  Status storage_;  // Once that has failed, each further try could wait a minute for nothing.
  std::int64_t first_record_ = kEndOfLog;
};

// The sessions that were last used before some time, each with the head that it had then.
using IdleHeads = std::map<std::string, std::string>;

// A clock that has run ahead makes every session look old. All that can show it is a log in which
// nothing happened for long before the time given, where an earlier prune would have left a record.
Status CheckClock(std::int64_t now, std::int64_t newest, std::int64_t before) {
  constexpr std::chrono::milliseconds kLongestSilence = std::chrono::days(90);
  if (std::min(before, now) <= newest + kLongestSilence.count()) return {};
  return Fail(Code::kInvalidArguments, "nothing was pruned: the clock says ", FormatTime(now),
              ", and nothing has been logged since ", FormatTime(newest),
              "; if the clock is right, run `paddock checkpoint` and prune again");
}

Result<IdleHeads> FindIdle(const Snapshot& snapshot, std::int64_t before,
                           std::vector<std::string>& warnings) {
  const LogActivity log = TRY(DateSessions(snapshot));
  IdleHeads idle;
  for (const auto& [session, activity] : log.sessions) {
    if (activity.latest && *activity.latest < before) {
      const Chain chain = TRY(snapshot.Describe(session));
      idle[session] = chain.head;
    } else if (!activity.latest && activity.claimed > snapshot.Now()) {
      warnings.push_back(Cat("the session ", session, " was kept: it has an event dated ",
                             FormatTime(activity.claimed),
                             ", so that clock or this one is wrong; `paddock session delete` "
                             "erases it"));
    } else if (activity.claimed < before) {
      warnings.push_back(Cat("the session ", session,
                             " was kept: its last event was logged under a clock that had gone "
                             "back, so it may be newer than it looks"));
    }
  }
  if (!idle.empty()) TRY(CheckClock(snapshot.Now(), log.newest, before));
  return idle;
}

Result<bool> AllAreIdle(const Snapshot& snapshot, const SessionIds& sessions,
                        const IdleHeads& idle) {
  for (const std::string& session : sessions) {
    const Chain chain = TRY(snapshot.Describe(session));
    const auto found = idle.find(session);
    if (found == idle.end() || found->second != chain.head) return false;
    const SessionView log(snapshot, session);
    const SessionIds running = TRY(RunningCalls(log));
    const std::vector<AskState> asks = TRY(LoadOpenAsks(log));
    const auto answerable = [&](const AskState& open) {
      return open.ask().expires_at > snapshot.Now();
    };
    if (!running.empty() || std::ranges::any_of(asks, answerable)) return false;
  }
  return true;
}

Result<SessionIds> EraseIdleTrees(Writer& writer, std::span<const std::string> sessions,
                                  const IdleHeads& idle, const Actor& by) {
  SessionIds erased;
  for (const std::string& session : sessions) {
    const Result<SessionIds> tree = ClaimTree(writer, session);
    if (!tree && tree.error().code == Code::kNotFound) continue;  // It went with its parent.
    TRY(tree);
    const bool all_idle = TRY(AllAreIdle(writer, *tree, idle));
    if (!all_idle) continue;
    TRY(EraseSessions(writer, *tree, by));
    erased.insert(erased.end(), tree->begin(), tree->end());
  }
  return erased;
}

}  // namespace

Status RemoveFilesOf(const Settings& settings, const std::vector<record::StoreDeleted>& deletions) {
  Status removed;
  std::map<std::string, std::vector<std::string>> histories;
  for (const record::StoreDeleted& gone : deletions) {
    const std::string& name = gone.scratch;
    if (IsStoreName(gone.history)) histories[gone.history].push_back(name);
    const bool plain =
        !name.empty() && name.find_first_of(std::string_view("/.\0", 3)) == std::string::npos;
    if (!plain) continue;
    ::unlink(TmpdirLink(settings.scratch_root() / name)
                 .c_str());  // An engine that was killed leaves it.
    const fs::path scratch = settings.scratch_root() / name;
    if (Status one =
            RemoveTree(scratch).and_then([&] { return RemoveTree(ScratchBeingCleared(scratch)); });
        !one) {
      removed = Fail(Code::kStorage,
                     "the session is deleted, but its scratch is not: ", one.error().message,
                     "; `paddock session prune` tries again");
    }
  }
  for (const auto& [store, sessions] : histories) {
    if (Status one = EraseContents(settings.history_root() / store, sessions); !one) {
      removed = Fail(Code::kStorage,
                     "the session is deleted, but its history is not: ", one.error().message,
                     "; `paddock session prune` tries again");
    }
  }
  return removed;
}

ErasedTrees EraseTrees(Log& log, const Settings& settings, std::vector<std::string> sessions,
                       const Actor& by, const Progress& progress) {
  constexpr std::chrono::seconds kPatience{15};
  TreeEraser eraser(log, by);
  SessionIds busy = eraser.Try(std::move(sessions));
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (!busy.empty() && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    busy = eraser.Try(std::move(busy));
  }
  ErasedTrees done = eraser.Finish(busy);
  if (done.erased.deleted.empty()) return done;
  done.remains = ProgressMeter(progress).Await(
      std::async([&] { return RemoveRemains(log, settings, eraser.first_record(), done.erased); }));
  return done;
}

Result<Erased> EraseSession(Log& log, const Settings& settings, const std::string& session,
                            const Actor& by, const Progress& progress) {
  if (session == kStoreChain) return Fail(Code::kNotFound, session, " is not a session");
  ErasedTrees done = EraseTrees(log, settings, {session}, by, progress);
  if (!done.failed.empty()) return tl::unexpected(done.failed.front().error);
  TRY(done.remains);
  return std::move(done.erased);
}

Result<Erased> EraseIdleSessions(Log& log, const Settings& settings, std::int64_t before,
                                 const Actor& by, const Progress& progress) {
  constexpr size_t kSessionsPerWrite = 100;
  Erased erased;
  IdleHeads idle;
  SessionIds candidates = TRY(log.Read([&](const Snapshot& snapshot) -> Result<SessionIds> {
    idle = TRY(FindIdle(snapshot, before, erased.warnings));
    return snapshot.List();
  }));
  std::erase_if(candidates, [&](const std::string& session) { return !idle.contains(session); });
  for (std::span rest(candidates); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kSessionsPerWrite));
    rest = rest.subspan(batch.size());
    const SessionIds more = TRY(
        WriteErasure(log, [&](Writer& writer) { return EraseIdleTrees(writer, batch, idle, by); }));
    erased.deleted.insert(erased.deleted.end(), more.begin(), more.end());
    if (progress) progress(std::ssize(candidates) - std::ssize(rest), std::ssize(candidates));
    YieldToOtherWriters();
  }
  // From the start, to finish any deletion that was interrupted.
  TRY(ProgressMeter(progress).Await(
      std::async([&] { return RemoveRemains(log, settings, 0, erased); })));
  return erased;
}

}  // namespace paddock
