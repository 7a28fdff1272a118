// The table of knobs. Folding, logging, switching, verifying and narrating all go through it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <paddock/policy.h>

namespace paddock {

// The values of `Value` are ordered from narrow to wide.
template <typename Value>
struct Knob {
  std::string_view name;   // In a policy's JSON, and for people.
  std::string_view event;  // The type of the event that turns it,
  std::string_view field;  // and that event's field.
  Value Policy::* value = nullptr;
  std::optional<Value> PolicyChange::* change = nullptr;
  bool counts_under_full_access = true;
};

inline constexpr Knob<Mode> kModeKnob = {"mode", "sandbox/mode", "mode", &Policy::mode,
                                         &PolicyChange::mode};
// Full access has the host's network, and leaves nothing to ask for.
inline constexpr Knob<Network> kNetworkKnob = {"network",        "sandbox/network",      "network",
                                               &Policy::network, &PolicyChange::network, false};
inline constexpr Knob<Approval> kApprovalKnob = {
    "approval", "approval/policy", "policy", &Policy::approval, &PolicyChange::approval, false};
inline constexpr Knob<Gate> kGateKnob = {"gate", "approval/gate", "gate", &Policy::gate,
                                         &PolicyChange::gate};

void ForEachKnob(const auto& visit) {
  visit(kModeKnob);
  visit(kNetworkKnob);
  visit(kApprovalKnob);
  visit(kGateKnob);
}

Policy Changed(Policy policy, const PolicyChange& change);

// The first knob in which `policy` allows something that `limit` does not, in words. Else empty.
std::string WiderKnob(const Policy& policy, const Policy& limit);

}  // namespace paddock
