#pragma once

#include <paddock/confinement.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr Knob kModeKnob = {"sandbox/mode", "mode"};

// The session's last logged mode, or `fallback` if it has none. Reads only `log`, so a replay
// reaches the value that the live call did.
[[nodiscard]] inline Result<Setting<Mode>> EffectiveMode(const SessionView& log, Mode fallback) {
  return FoldKnob(log, kModeKnob, fallback);
}

// The one way to change it. Takes effect when `transaction` commits.
[[nodiscard]] inline Status SetMode(Transaction& transaction, Mode value, const Actor& by) {
  return SetKnob(transaction, kModeKnob, Name(value), by);
}

}  // namespace paddock
