// From a session's standing to the policy of one call. Pure, so an auditor reaches the same.
#pragma once

#include <optional>
#include <vector>

#include "engine/src/policy/standing.h"

namespace paddock {

// The session's policy, less what the gate did not leave the call, plus an approved `widening`.
Confinement ResolveConfinement(const Standing& standing,
                               const std::optional<GateVerdict>& gate = std::nullopt,
                               const Widening& widening = {});

// The four knobs as a call under `confinement` has them.
Policy ResolvePolicy(const Standing& standing, const Confinement& confinement);

// The events behind that policy, bar an approval.
std::vector<AuthorityRecord> StandingAuthority(const Standing& standing,
                                               const Confinement& confinement);

}  // namespace paddock
