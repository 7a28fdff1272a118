#pragma once

#include <optional>

#include "engine/src/model/session_policy.h"

namespace paddock {

using OpenRestore = std::optional<Stamped<record::SessionRestore>>;

// The session's restore that has begun and not ended. One that a fork copied is not the fork's.
// Reads nothing for a session without history.
[[nodiscard]] Result<OpenRestore> LoadOpenRestore(const SessionView& log,
                                                  const SessionPolicy& session);

// Whether it has one, and the engine that began it is still present.
[[nodiscard]] Result<bool> IsBeingRestored(const SessionView& log);

}  // namespace paddock
