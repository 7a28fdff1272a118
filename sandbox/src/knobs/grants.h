#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/confinement.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr std::string_view kGrantEvent = "sandbox/grant";
inline constexpr std::string_view kRevokeEvent = "sandbox/revoke";

// The grants made from seq `since` on and not revoked, oldest first.
[[nodiscard]] Result<std::vector<Setting<Grant>>> LiveGrants(const SessionView& log,
                                                             std::int64_t since);

// `approval_id` names the ask whose answer made the grant, if one did.
[[nodiscard]] Status AddGrant(Transaction& transaction, const Grant& grant, const Actor& by,
                              std::string_view approval_id = {});
[[nodiscard]] Status RevokeGrant(Transaction& transaction, const Grant& grant, const Actor& by);

}  // namespace paddock
