#include <chrono>
#include <map>
#include <span>
#include <thread>

#include <paddock/audit.h>

#include "approval/src/asks/asks.h"
#include "engine/src/audit/base/fields.h"
#include "engine/src/audit/base/meter.h"
#include "engine/src/audit/retention/activity.h"
#include "engine/src/audit/retention/remove_tree.h"
#include "engine/src/records/tags.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/lifecycle.h"
#include "engine/src/sessions/locks.h"
#include "events/src/base/clock.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

using SessionIds = std::vector<std::string>;

// Empty for an import, whose header names some other session's directory, or any at all.
Result<std::string> ScratchName(const Core& core, const StoredSession& log) {
  const Chain chain = TRY(log.snapshot().Describe(log.id()));
  const Result<Origin> origin = FoldOrigin(log);
  if (chain.sealed || !origin) return "";
  const fs::path& scratch = origin->header.site.scratch;
  // The state directory may have been moved since, so only the name counts.
  return scratch.parent_path().filename() == core.scratch_root().filename()
             ? scratch.filename().native()
             : "";
}

Status EraseSessions(const Core& core, Writer& writer, const SessionIds& sessions,
                     const Actor& by) {
  for (const std::string& session : sessions) {
    const std::string scratch = TRY(ScratchName(core, StoredSession(writer, session)));
    TRY(RecordInStoreChain(writer, kStoreDeletedEvent, session, by, {{"scratch", scratch}}));
    TRY(writer.Delete(session));
  }
  return {};
}

// Removes the scratch directories of the deletions that the store's chain records from `from` on,
// and then the deleted text. A directory that will not go does not keep the rest from going.
Status RemoveRemains(const Core& core, std::int64_t from, Erased& erased) {
  std::vector<std::string> names;
  TRY(core.Read([&](const Snapshot& snapshot) {
    Fields fields;
    return snapshot.Scan(kStoreChain, {.type = kStoreDeletedEvent, .from = from},
                         [&](const Event& event) {
                           if (fields.Read(event.data)) names.push_back(fields.Text("scratch"));
                           return true;
                         });
  }));
  Status removed;
  for (const std::string& name : names) {
    const bool plain =
        !name.empty() && name.find_first_of(std::string_view("/.\0", 3)) == std::string::npos;
    if (Status one = plain ? RemoveTree(core.scratch_root() / name) : Status(); !one) {
      removed = Fail(Code::kStorage,
                     "the session is deleted, but its scratch is not: ", one.error().message,
                     "; `paddock session prune` tries again");
    }
  }
  const Remains remains = TRY(core.store().and_then(&Store::Purge));
  erased.stray_copies = remains != Remains::kNothing;
  if (remains == Remains::kText) {
    erased.warnings.emplace_back(
        "deleted text is still in the log's files, since a long read or a full disk kept it from "
        "being overwritten; when that is over, `paddock session prune` or `paddock compact` "
        "finishes the work");
  }
  return removed;
}

Result<bool> AnyHasLiveCalls(const Core& core, const Snapshot& snapshot,
                             const SessionIds& sessions) {
  for (const std::string& session : sessions) {
    const StoredSession log(snapshot, session);
    const std::optional<Event> live = TRY(log.Last({.tag = kLiveTag}));
    const SessionIds running = TRY(RunningCalls(core, log));
    if (live || !running.empty()) return true;
  }
  return false;
}

// The sessions that were last used before some time, each with the head that it had then.
using IdleHeads = std::map<std::string, std::string>;

// A clock that has run ahead makes every session look old. All that can show it is a log in which
// nothing happened for long before the time given, where an earlier prune would have left a record.
Status CheckClock(std::int64_t newest, std::int64_t before) {
  constexpr std::chrono::milliseconds kLongestSilence = std::chrono::days(90);
  if (std::min(before, NowMs()) <= newest + kLongestSilence.count()) return {};
  return Fail(Code::kInvalidArguments, "nothing was pruned: the clock says ", FormatTime(NowMs()),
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
    } else if (!activity.latest && activity.claimed > NowMs()) {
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
  if (!idle.empty()) TRY(CheckClock(log.newest, before));
  return idle;
}

Result<bool> AllAreIdle(const Core& core, const Snapshot& snapshot, const SessionIds& sessions,
                        const IdleHeads& idle) {
  for (const std::string& session : sessions) {
    const Chain chain = TRY(snapshot.Describe(session));
    const auto found = idle.find(session);
    if (found == idle.end() || found->second != chain.head) return false;
    const StoredSession log(snapshot, session);
    const SessionIds running = TRY(RunningCalls(core, log));
    const std::vector<AskState> asks = TRY(OpenAsks(log));
    const auto answerable = [](const AskState& ask) { return ask.expires_at > NowMs(); };
    if (!running.empty() || std::ranges::any_of(asks, answerable)) return false;
  }
  return true;
}

Result<SessionIds> EraseIdleTrees(const Core& core, Writer& writer,
                                  std::span<const std::string> sessions, const IdleHeads& idle,
                                  const Actor& by) {
  SessionIds erased;
  for (const std::string& session : sessions) {
    const Result<SessionIds> tree = SessionTree(writer, session);
    if (!tree && tree.error().code == Code::kNotFound) continue;  // It went with its parent.
    TRY(tree);
    const bool all_idle = TRY(AllAreIdle(core, writer, *tree, idle));
    if (!all_idle) continue;
    TRY(EraseSessions(core, writer, *tree, by));
    erased.insert(erased.end(), tree->begin(), tree->end());
  }
  return erased;
}

// For a caller that takes only the ids.
SessionIds LogWarnings(const Core& core, const Erased& erased) {
  for (const std::string& warning : erased.warnings) core.Log(Severity::kWarning, warning);
  return erased.deleted;
}

}  // namespace

Result<Erased> Audit::Erase(const std::string& session, const std::string& by) const {
  if (session == kStoreChain) return Fail(Code::kNotFound, session, " is not a session");
  const Actor actor = core_->ActorFor(by);
  std::int64_t first_record = 0;
  // The lock ends what runs, and keeps a busy host from starting more.
  const auto erase_or_lock = [&](Writer& writer) -> Result<SessionIds> {
    SessionIds tree = TRY(SessionTree(writer, session));
    const bool busy = TRY(AnyHasLiveCalls(*core_, writer, tree));
    if (busy)
      return SetLock(writer, session, true, actor, "it is being deleted").map([] {
        return SessionIds();
      });
    const Chain records = TRY(writer.Describe(kStoreChain));
    first_record = records.events;
    TRY(EraseSessions(*core_, writer, tree, actor));
    return tree;
  };
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(15);
  while (std::chrono::steady_clock::now() < give_up) {
    Erased erased;
    erased.deleted = TRY(core_->Write(erase_or_lock, Priority::kStop));
    if (!erased.deleted.empty()) {
      TRY(Meter(progress_).Await(
          std::async([&] { return RemoveRemains(*core_, first_record, erased); })));
      return erased;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return Fail(Code::kSessionLocked, "the session ", session,
              " is locked but not deleted, since a "
              "call in it has not ended; end the process that runs the call, and try again");
}

Result<Erased> Audit::EraseIdle(std::int64_t before, const std::string& by) const {
  constexpr size_t kSessionsPerWrite = 100;
  const Actor actor = core_->ActorFor(by);
  Erased erased;
  IdleHeads idle;
  SessionIds candidates = TRY(core_->Read([&](const Snapshot& snapshot) -> Result<SessionIds> {
    idle = TRY(FindIdle(snapshot, before, erased.warnings));
    return snapshot.List();
  }));
  std::erase_if(candidates, [&](const std::string& session) { return !idle.contains(session); });
  for (std::span rest(candidates); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kSessionsPerWrite));
    rest = rest.subspan(batch.size());
    const SessionIds more = TRY(core_->Write(
        [&](Writer& writer) { return EraseIdleTrees(*core_, writer, batch, idle, actor); },
        Priority::kStop));
    erased.deleted.insert(erased.deleted.end(), more.begin(), more.end());
    if (progress_) progress_(std::ssize(candidates) - std::ssize(rest), std::ssize(candidates));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Other writers' turn.
  }
  // From the start, to finish any deletion that was interrupted.
  TRY(Meter(progress_).Await(std::async([&] { return RemoveRemains(*core_, 0, erased); })));
  return erased;
}

Result<SessionIds> Audit::Delete(const std::string& session, const std::string& by) const {
  return Erase(session, by).map([&](const Erased& erased) { return LogWarnings(*core_, erased); });
}

Result<SessionIds> Audit::Prune(std::int64_t before, const std::string& by) const {
  return EraseIdle(before, by).map([&](const Erased& erased) {
    return LogWarnings(*core_, erased);
  });
}

Result<std::int64_t> Audit::Compact() const {
  return Meter(progress_).Await(
      std::async([this] { return core_->store().and_then(&Store::Compact); }));
}

}  // namespace paddock
