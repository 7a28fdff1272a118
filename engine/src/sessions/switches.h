// An operator's changes to a session's policy.
#pragma once

#include <string>
#include <string_view>

#include "engine/src/core/core.h"

namespace paddock {

// Each logs only what changes. Turning any knob voids the open asks, and narrowing the mode also
// revokes the path grants.
[[nodiscard]] Status SwitchPreset(const Core& core, Transaction& transaction, std::string_view name,
                                  const Actor& by);
[[nodiscard]] Status SwitchKnobs(const Core& core, Transaction& transaction,
                                 const PolicyChange& change, const Actor& by);

// Checks and resolves what an operator wants to grant: its path or else its host.
[[nodiscard]] Result<Grant> ResolveGrant(const Grant& wanted, const Standing& standing);

// Logs a grant of the path or host in `resolved`, unless there is one. Returns the grant.
[[nodiscard]] Result<Grant> GrantOnce(const Core& core, Transaction& transaction, Grant resolved,
                                      const Actor& by, std::string_view approval_id = {});

[[nodiscard]] Result<Grant> Revoke(const Core& core, Transaction& transaction, std::string_view id,
                                   const Actor& by);

}  // namespace paddock
