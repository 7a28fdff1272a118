#pragma once

#include <paddock/approval.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr Knob kGateKnob = {"approval/gate", "gate"};

// The session's last logged gate, or `fallback` if it has none. Reads only `log`, so a replay
// reaches the value that the live call did.
[[nodiscard]] inline Result<Setting<Gate>> EffectiveGate(const SessionView& log, Gate fallback) {
  return FoldKnob(log, kGateKnob, fallback);
}

// The one way to change it. Takes effect when `transaction` commits.
[[nodiscard]] inline Status SetGate(Transaction& transaction, Gate value, const Actor& by) {
  return SetKnob(transaction, kGateKnob, Name(value), by);
}

}  // namespace paddock
