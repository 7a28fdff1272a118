// From a session's policy to the policy of one call. Pure, so an auditor reaches the same.
#pragma once

#include <optional>
#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

// The session's policy, less what the gate did not leave the call, plus an approved `widening`.
Confinement ResolveConfinement(const SessionPolicy& session,
                               const std::optional<GateVerdict>& gate = std::nullopt,
                               const Widening& widening = {});

// The knobs as a call under `confinement` has them.
Policy ResolvePolicy(const SessionPolicy& session, const Confinement& confinement);

// The events behind that policy, bar an approval.
std::vector<AuthoritySource> AuthorityFor(const SessionPolicy& session,
                                          const Confinement& confinement);

// Whether a process may be started under `confinement`: kStateExposed or kSandboxUnavailable.
[[nodiscard]] Status CheckRunnable(const Confinement& confinement, const SessionPolicy& session,
                                   bool can_connect);

// What a hook runs under.
Confinement HookConfinement(const SessionPolicy& session);

}  // namespace paddock
