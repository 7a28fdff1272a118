#include <chrono>
#include <span>
#include <thread>

#include <paddock/audit.h>

#include "approval/src/asks/asks.h"
#include "engine/src/audit/base/fields.h"
#include "engine/src/audit/base/meter.h"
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
Status RemoveRemains(const Core& core, std::int64_t from) {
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
  TRY(core.store().and_then(&Store::Purge));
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

Result<bool> AllAreIdle(const Core& core, const Snapshot& snapshot, const SessionIds& sessions,
                        std::int64_t before) {
  for (const std::string& session : sessions) {
    const StoredSession log(snapshot, session);
    const std::optional<Event> last = TRY(log.Last({}));
    if (last && last->time >= before) return false;
    const SessionIds running = TRY(RunningCalls(core, log));
    const std::vector<AskState> asks = TRY(OpenAsks(log));
    const auto answerable = [](const AskState& ask) { return ask.expires_at > NowMs(); };
    if (!running.empty() || std::ranges::any_of(asks, answerable)) return false;
  }
  return true;
}

Result<SessionIds> EraseIdle(const Core& core, Writer& writer,
                             std::span<const std::string> sessions, std::int64_t before,
                             const Actor& by) {
  SessionIds erased;
  for (const std::string& session : sessions) {
    const Result<SessionIds> tree = SessionTree(writer, session);
    if (!tree && tree.error().code == Code::kNotFound) continue;  // It went with its parent.
    TRY(tree);
    const bool idle = TRY(AllAreIdle(core, writer, *tree, before));
    if (!idle) continue;
    TRY(EraseSessions(core, writer, *tree, by));
    erased.insert(erased.end(), tree->begin(), tree->end());
  }
  return erased;
}

}  // namespace

Result<SessionIds> Audit::Delete(const std::string& session, const std::string& by) const {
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
    SessionIds erased = TRY(core_->Write(erase_or_lock));
    if (!erased.empty()) {
      TRY(Meter(progress_).Await(std::async([&] { return RemoveRemains(*core_, first_record); })));
      return erased;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return Fail(Code::kSessionLocked, "the session ", session,
              " is locked but not deleted, since a "
              "call in it has not ended; end the process that runs the call, and try again");
}

Result<SessionIds> Audit::Prune(std::int64_t before, const std::string& by) const {
  constexpr size_t kSessionsPerWrite = 100;
  const Actor actor = core_->ActorFor(by);
  const SessionIds candidates =
      TRY(core_->Read([&](const Snapshot& snapshot) -> Result<SessionIds> {
        SessionIds idle;
        const SessionIds all = TRY(snapshot.List());
        for (const std::string& session : all) {
          const bool is_idle = TRY(AllAreIdle(*core_, snapshot, {session}, before));
          if (is_idle) idle.push_back(session);
        }
        return idle;
      }));
  Meter meter(progress_);
  SessionIds erased;
  for (std::span rest(candidates); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kSessionsPerWrite));
    rest = rest.subspan(batch.size());
    const SessionIds more = TRY(core_->Write(
        [&](Writer& writer) { return EraseIdle(*core_, writer, batch, before, actor); }));
    erased.insert(erased.end(), more.begin(), more.end());
    if (progress_) progress_(std::ssize(candidates) - std::ssize(rest), std::ssize(candidates));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Other writers' turn.
  }
  // From the start, to finish any deletion that was interrupted.
  TRY(meter.Await(std::async([&] { return RemoveRemains(*core_, 0); })));
  return erased;
}

}  // namespace paddock
