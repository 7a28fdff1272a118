// The four knobs together: their fold, and the switch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <paddock/policy.h>

#include "events/src/log/knob.h"

namespace paddock {

inline constexpr Knob kPresetKnob = {"permission/preset", "preset"};

struct Knobs {
  Setting<Mode> mode;
  Setting<Network> network;
  Setting<Approval> approval;
  Setting<Gate> gate;

  Policy policy() const { return {mode.value, network.value, approval.value, gate.value}; }
  // The seq of the last event that turned any of them, or -1.
  std::int64_t last_switch() const;
  bool operator==(const Knobs&) const = default;
};

[[nodiscard]] Result<Knobs> FoldKnobs(const SessionView& log, const Policy& defaults);

// The preset that was last chosen, or else `fallback`. It may no longer match; see PresetName.
[[nodiscard]] Result<std::string> ChosenPreset(const SessionView& log, std::string_view fallback);
[[nodiscard]] Status LogChosenPreset(Transaction& transaction, std::string_view name,
                                     const Actor& by);

// Logs the knobs in which `to` differs from `from`, or all four if there is no `from`.
[[nodiscard]] Status TurnKnobs(Transaction& transaction, const std::optional<Policy>& from,
                               const Policy& to, const Actor& by);

Policy Changed(Policy policy, const PolicyChange& change);

// The first knob in which `policy` allows something that `limit` does not, in words. Else empty.
std::string WiderKnob(const Policy& policy, const Policy& limit);

}  // namespace paddock
