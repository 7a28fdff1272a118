#include "engine/src/sessions/locks.h"

#include <set>

#include "approval/src/asks/asks.h"
#include "engine/src/records/tags.h"
#include "engine/src/sessions/describe.h"
#include "events/src/base/json.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

Result<std::optional<std::string>> FindAncestorsLock(const Snapshot& snapshot,
                                                     std::optional<std::string> ancestor) {
  for (int depth = 0; ancestor && depth < kDeepestChild; ++depth) {
    const StoredSession log(snapshot, *ancestor);
    const Result<Origin> origin = FoldOrigin(log);
    if (!origin && origin.error().code == Code::kNotFound) break;
    TRY(origin);
    const bool locked = TRY(FoldLock(log, *origin));
    if (locked) {
      return Cat("its ancestor ", *ancestor, " is locked; `paddock unlock ", *ancestor,
                 "` lifts that");
    }
    ancestor = origin->header.parent;
  }
  return std::nullopt;
}

// The sessions in which a lock has something to end.
Result<std::set<std::string>> SessionsToStop(const Snapshot& snapshot,
                                             const std::optional<std::string>& session) {
  if (session) {
    const std::vector<std::string> tree = TRY(SessionTree(snapshot, *session));
    return std::set(tree.begin(), tree.end());
  }
  const std::vector<EventAddress> live = TRY(snapshot.Find(kLiveTag));
  std::set<std::string> sessions;
  for (const EventAddress& event : live) sessions.insert(event.session);
  return sessions;
}

Result<bool> HasOwnLock(const StoredSession& log) {
  if (log.id() == kStoreChain) return FoldStoreLock(log);
  const Origin origin = TRY(FoldOrigin(log));
  return FoldLock(log, origin);
}

}  // namespace

Result<std::optional<std::string>> FindLock(const StoredSession& log, const Origin& origin) {
  const bool own = TRY(FoldLock(log, origin));
  if (own) return Cat("it is locked; `paddock unlock ", log.id(), "` lifts that");
  const bool all = TRY(HasOwnLock(StoredSession(log.snapshot(), std::string(kStoreChain))));
  if (all) return "every session is locked; `paddock unlock --all` lifts that";
  return FindAncestorsLock(log.snapshot(), origin.header.parent);
}

Status RequireNotImported(const StoredSession& log) {
  const Chain chain = TRY(log.snapshot().Describe(log.id()));
  if (!chain.sealed) return {};
  return Fail(Code::kSessionLocked, "the session ", log.id(),
              " was imported and is for reading only; make a new session to work in");
}

Status RequireUnlocked(const StoredSession& log, const Origin& origin) {
  TRY(RequireNotImported(log));
  const std::optional<std::string> lock = TRY(FindLock(log, origin));
  if (!lock) return {};
  return Fail(Code::kSessionLocked, "the session ", log.id(), " cannot be used: ", *lock);
}

Status CancelCalls(Transaction& transaction, const std::optional<std::string>& call_id,
                   const Actor& by, const std::string& reason) {
  const std::vector<AskState> asks = TRY(OpenAsks(transaction));
  for (const AskState& ask : asks) {
    if (!call_id || ask.call_id == *call_id) TRY(VoidAsk(transaction, ask, by, reason));
  }
  const std::vector<Event> live = TRY(transaction.All({.tag = kLiveTag}));
  std::set<std::string> cancelled;
  for (const Event& event : live) {
    const std::string id = TRY(DecodeField<std::string>(event, "call_id"));
    if (call_id && id != *call_id) continue;
    TRY(transaction.Untag(kLiveTag, event.seq));
    if (!cancelled.insert(id).second) continue;
    TRY(transaction.AppendBy(by, kCancelEvent, {{"call_id", id}, {"reason", reason}},
                             {CallTag(id)}));
  }
  return {};
}

std::string LockReason(const std::string& given) {
  return Cat("the session was locked", given.empty() ? "" : ": ", MaskText(given));
}

Status SetLock(Writer& writer, const std::optional<std::string>& session, bool locked,
               const Actor& by, const std::string& reason) {
  Transaction transaction(writer, session.value_or(std::string(kStoreChain)));
  const bool already = TRY(HasOwnLock(transaction));
  if (already == locked) return {};
  const std::string_view on = session ? kLockedEvent : kStoreLockedEvent;
  const std::string_view off = session ? kUnlockedEvent : kStoreUnlockedEvent;
  const std::string given = MaskText(reason);
  TRY(transaction.AppendBy(by, locked ? on : off, {{"reason", given}}));
  if (!locked) return {};

  // Each call gets an event of its own, so that an unlock right afterwards cannot spare it.
  const std::set<std::string> sessions = TRY(SessionsToStop(writer, session));
  for (const std::string& id : sessions) {
    Transaction stopped(writer, id);
    TRY(CancelCalls(stopped, std::nullopt, by, LockReason(reason)));
  }
  return {};
}

}  // namespace paddock
