// Stopping things: cancels and locks. Both are events, which every engine watches for.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/src/model/session_policy.h"
#include "engine/src/runtime/transaction.h"

namespace paddock {

struct Cancellation {
  Actor by;
  std::string reason;
};

// What the calls that a cancel or a lock ends are told.
inline constexpr std::string_view kCancelReason = "the call was cancelled";
std::string LockReason(const std::string& given);

inline constexpr std::string_view kAllLocked =
    "every session is locked; `paddock unlock --all` lifts that";

// Whose lock holds the session, in words: its own, an ancestor's or the store's.
[[nodiscard]] Result<std::optional<std::string>> FindLock(const SessionView& log,
                                                          const SessionPolicy& session);

// `error`, from logging a cancel or a lock, with what that has left undone.
Error OfAStop(Error error);

// An imported session is locked for good.
Error ImportIsLocked(const std::string& session);

// Each fails with kSessionLocked.
[[nodiscard]] Status RequireNotImported(const SessionView& log);
[[nodiscard]] Status RequireUnlocked(const SessionView& log, const SessionPolicy& session);

// Cancels one call of the session with its hooks and job, or all, and voids their asks.
[[nodiscard]] Status CancelCalls(Transaction& transaction,
                                 const std::optional<std::string>& call_id,
                                 const Cancellation& why);

// Locks or unlocks a session with its descendants, or with kStoreChain the whole store. Does
// nothing if that lock already is as wanted.
[[nodiscard]] Status SetLock(Writer& writer, const std::string& session, bool locked,
                             const Actor& by, const std::string& reason);

}  // namespace paddock
