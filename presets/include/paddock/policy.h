// A session's standing policy, and the presets that name its usual settings.
#pragma once

#include <optional>
#include <string>

#include <paddock/approval.h>
#include <paddock/confinement.h>

namespace paddock {

struct Policy {
  Mode mode = Mode::kReadOnly;
  Network network = Network::kOff;
  Approval approval = Approval::kNever;
  Gate gate = Gate::kSafe;

  bool operator==(const Policy&) const = default;
};

// The knobs to turn. The others stay as they are.
struct PolicyChange {
  std::optional<Mode> mode;
  std::optional<Network> network;
  std::optional<Approval> approval;
  std::optional<Gate> gate;
};

struct Preset {
  std::string name;
  Policy policy;
  std::string description;

  bool operator==(const Preset&) const = default;
};

}  // namespace paddock
