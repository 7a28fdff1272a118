#include "engine/src/sessions/locks.h"

#include <set>

#include "engine/src/model/tags.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/describe.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

Result<std::optional<std::string>> FindAncestorsLock(const Snapshot& snapshot,
                                                     std::optional<std::string> ancestor) {
  for (int depth = 0; ancestor && depth < kDeepestChild; ++depth) {
    const Result<SessionPolicy> policy = LoadHeaderAndLock(SessionView(snapshot, *ancestor));
    if (!policy && policy.error().code == Code::kNotFound) break;
    TRY(policy);
    if (policy->lock) {
      return Cat("its ancestor ", *ancestor, " is locked; `paddock unlock ", *ancestor,
                 "` lifts that");
    }
    ancestor = policy->header.value.parent;
  }
  return std::nullopt;
}

// The sessions in which a lock has something to end.
Result<std::set<std::string>> SessionsToStop(const Snapshot& snapshot, const std::string& session) {
  if (session != kStoreChain) {
    const std::vector<std::string> tree = TRY(SessionTree(snapshot, session));
    return std::set(tree.begin(), tree.end());
  }
  const std::vector<EventAddress> live = TRY(snapshot.Find(kLiveTag));
  std::set<std::string> sessions;
  for (const EventAddress& event : live) sessions.insert(event.session);
  return sessions;
}

Result<bool> HasOwnLock(const SessionView& log) {
  if (log.id() == kStoreChain) return LoadStoreLock(log);
  return LoadHeaderAndLock(log).map([](const SessionPolicy& own) { return own.lock.has_value(); });
}

Record LockRecord(bool of_store, bool locked, const std::string& reason, const Actor& by) {
  if (of_store && locked) return record::StoreLocked{reason, by};
  if (of_store) return record::StoreUnlocked{reason, by};
  if (locked) return record::SessionLocked{reason, by};
  return record::SessionUnlocked{reason, by};
}

}  // namespace

std::string LockReason(const std::string& given) {
  return Cat("the session was locked", given.empty() ? "" : ": ", MaskText(given));
}

Result<std::optional<std::string>> FindLock(const SessionView& log, const SessionPolicy& session) {
  if (session.lock) return Cat("it is locked; `paddock unlock ", log.id(), "` lifts that");
  const bool all = TRY(LoadStoreLock(SessionView(log.snapshot(), kStoreChain)));
  if (all) return std::string(kAllLocked);
  return FindAncestorsLock(log.snapshot(), session.header.value.parent);
}

Error OfAStop(Error error) {
  if (error.code == Code::kStorage)
    error.message += "; what other processes are running has not been stopped";
  return error;
}

Error ImportIsLocked(const std::string& session) {
  return {Code::kSessionLocked,
          Cat("the session ", session,
              " was imported and is for reading only; make a new session to work in")};
}

Status RequireNotImported(const SessionView& log) {
  const Chain chain = TRY(log.snapshot().Describe(log.id()));
  return chain.sealed ? tl::unexpected(ImportIsLocked(log.id())) : Status();
}

Status RequireUnlocked(const SessionView& log, const SessionPolicy& session) {
  const std::optional<std::string> lock = TRY(FindLock(log, session));
  if (!lock) return {};
  return Fail(Code::kSessionLocked, "the session ", log.id(), " cannot be used: ", *lock);
}

Status CancelCalls(Transaction& transaction, const std::optional<std::string>& call_id,
                   const Cancellation& why) {
  std::vector<const CallState*> calls;
  for (const std::string_view tag : {kOpenAskTag, kLiveTag}) {
    TRY(transaction.Scan({.tag = tag}, [&](const Event& event) -> Result<bool> {
      const Record record = TRY(ReadRecord(event));
      if (call_id && CallIdOf(record) != *call_id) return true;
      const CallState* const call = TRY(transaction.CallOf(event));
      if (!Contains(calls, call)) calls.push_back(call);
      return true;
    }));
  }
  for (const CallState* call : calls) {
    const AskState* const ask = call->ask();
    if (ask != nullptr && ask->open()) TRY(VoidAsk(transaction, *ask, why.by, why.reason));
    TRY(transaction.Append(record::ToolCancel{call->id, why.reason, why.by}));
  }
  return {};
}

Status SetLock(Writer& writer, const std::string& session, bool locked, const Actor& by,
               const std::string& reason) {
  Transaction transaction(writer, session);
  const bool already = TRY(HasOwnLock(transaction));
  if (already != locked)
    TRY(transaction.Append(LockRecord(session == kStoreChain, locked, MaskText(reason), by)));
  if (!locked) return {};

  // Each call gets an event of its own, so that an unlock right afterwards cannot spare it.
  const std::set<std::string> sessions = TRY(SessionsToStop(writer, session));
  for (const std::string& id : sessions) {
    Transaction stopped = TRY(Transaction::Claim(writer, id));
    TRY(CancelCalls(stopped, std::nullopt, {by, LockReason(reason)}));
  }
  return {};
}

}  // namespace paddock
