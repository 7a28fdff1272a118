#pragma once

#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

// The narrowest requests under which the denials in `facts`, met under `present`, would not have
// happened: one or two, the better first. Each includes what `present` had by an approval, which
// the retry would otherwise lose. Looks at the disk.
std::vector<Widening> RetryHints(const SandboxFacts& facts, const Confinement& present,
                                 const SessionPolicy& session);

}  // namespace paddock
