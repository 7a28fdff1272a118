#pragma once

#include <paddock/confinement.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr Knob kNetworkKnob = {"sandbox/network", "network"};

// The session's last logged network level, or `fallback` if it has none. Reads only `log`, so a
// replay reaches the value that the live call did.
[[nodiscard]] inline Result<Setting<Network>> EffectiveNetwork(const SessionView& log,
                                                               Network fallback) {
  return FoldKnob(log, kNetworkKnob, fallback);
}

// The one way to change it. Takes effect when `transaction` commits.
[[nodiscard]] inline Status SetNetwork(Transaction& transaction, Network value, const Actor& by) {
  return SetKnob(transaction, kNetworkKnob, Name(value), by);
}

}  // namespace paddock
