#pragma once

#include <paddock/approval.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr Knob kApprovalKnob = {"approval/policy", "policy"};

// The session's last logged approval policy, or `fallback` if it has none. Reads only `log`, so a
// replay reaches the value that the live call did.
[[nodiscard]] inline Result<Setting<Approval>> EffectiveApproval(const SessionView& log,
                                                                 Approval fallback) {
  return FoldKnob(log, kApprovalKnob, fallback);
}

// The one way to change it. Takes effect when `transaction` commits.
[[nodiscard]] inline Status SetApproval(Transaction& transaction, Approval value, const Actor& by) {
  return SetKnob(transaction, kApprovalKnob, Name(value), by);
}

}  // namespace paddock
