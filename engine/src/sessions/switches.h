// An operator's changes to a session's policy.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "engine/src/runtime/settings.h"

namespace paddock {

// Logs an event for each knob in which `to` differs from `from`, or else for all.
[[nodiscard]] Status TurnKnobs(Transaction& transaction, const std::optional<Policy>& from,
                               const Policy& to, const Actor& by);

// Each logs only what changes. Turning any knob voids the open asks, and narrowing the mode also
// revokes the path grants.
[[nodiscard]] Status SwitchPreset(const Settings& settings, Transaction& transaction,
                                  std::string_view name, const Actor& by);
[[nodiscard]] Status SwitchKnobs(const Settings& settings, Transaction& transaction,
                                 const PolicyChange& change, const Actor& by);

// Makes `change` in a session and in each of its descendants.
using Switch = std::function<Status(Transaction&, const Actor&)>;
[[nodiscard]] Status SwitchTree(Transaction& root, const Actor& by, const Switch& change);

// Logs a grant of the path or host in `resolved`, unless there is one. Returns the grant.
[[nodiscard]] Result<Grant> GrantOnce(Transaction& transaction, Grant resolved, const Actor& by,
                                      const std::string& approval_id = {});

[[nodiscard]] Result<Grant> RevokeGrant(Transaction& transaction, std::string_view id,
                                        const Actor& by);

}  // namespace paddock
