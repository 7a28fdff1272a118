// Stopping things: cancels and locks. Both are events, which every engine watches for.
#pragma once

#include <optional>
#include <string>

#include "engine/src/policy/standing.h"

namespace paddock {

// How many ancestors a session may have.
inline constexpr int kDeepestChild = 32;

// Whose lock holds the session, in words: its own, an ancestor's or the store's.
[[nodiscard]] Result<std::optional<std::string>> FindLock(const StoredSession& log,
                                                          const Origin& origin);

// Each fails with kSessionLocked. An imported session is locked for good.
[[nodiscard]] Status RequireNotImported(const StoredSession& log);
[[nodiscard]] Status RequireUnlocked(const StoredSession& log, const Origin& origin);

// Cancels one call of the session with its hooks and job, or all, and voids their asks.
[[nodiscard]] Status CancelCalls(Transaction& transaction,
                                 const std::optional<std::string>& call_id, const Actor& by,
                                 const std::string& reason);

// What the calls that a cancel or a lock ends are told.
inline constexpr std::string_view kCancelReason = "the call was cancelled";
std::string LockReason(const std::string& given);

// Locks or unlocks a session with its descendants, or the whole store if `session` is absent.
// Does nothing if that lock already is as wanted.
[[nodiscard]] Status SetLock(Writer& writer, const std::optional<std::string>& session, bool locked,
                             const Actor& by, const std::string& reason);

}  // namespace paddock
