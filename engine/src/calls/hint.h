#pragma once

#include <optional>
#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

// The narrowest request under which `denials`, met under `present`, would not have happened. It
// includes what `present` had by an approval, which the retry would otherwise lose. Absent if the
// session cannot ask. Looks at the disk.
std::optional<Widening> RetryHint(const std::vector<Denial>& denials, const Confinement& present,
                                  const SessionPolicy& session);

}  // namespace paddock
