#pragma once

#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

// The narrowest requests under which the denials of `result`, met under `present`, would not have
// happened: one or two, the better first. Each includes what `present` had by an approval, which
// the retry would otherwise lose. A denial that the output does not complain of is passed over if
// it alone would make the request a wide one. Looks at the disk.
std::vector<Widening> RetryHints(const CallResult& result, const Confinement& present,
                                 const SessionPolicy& session);

}  // namespace paddock
