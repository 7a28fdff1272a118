#include "presets/src/knobs.h"

#include "approval/src/knobs/approval.h"
#include "approval/src/knobs/gate.h"
#include "sandbox/src/knobs/mode.h"
#include "sandbox/src/knobs/network.h"

namespace paddock {

std::int64_t Knobs::last_switch() const {
  return std::max({mode.seq, network.seq, approval.seq, gate.seq});
}

Result<Knobs> FoldKnobs(const SessionView& log, const Policy& defaults) {
  Knobs knobs;
  knobs.mode = TRY(EffectiveMode(log, defaults.mode));
  knobs.network = TRY(EffectiveNetwork(log, defaults.network));
  knobs.approval = TRY(EffectiveApproval(log, defaults.approval));
  knobs.gate = TRY(EffectiveGate(log, defaults.gate));
  return knobs;
}

Result<std::string> ChosenPreset(const SessionView& log, std::string_view fallback) {
  Setting<std::string> chosen = TRY(FoldText(log, kPresetKnob, fallback));
  return std::move(chosen.value);
}

Status LogChosenPreset(Transaction& transaction, std::string_view name, const Actor& by) {
  return SetKnob(transaction, kPresetKnob, name, by);
}

Status TurnKnobs(Transaction& transaction, const std::optional<Policy>& from, const Policy& to,
                 const Actor& by) {
  if (!from || from->mode != to.mode) TRY(SetMode(transaction, to.mode, by));
  if (!from || from->network != to.network) TRY(SetNetwork(transaction, to.network, by));
  if (!from || from->approval != to.approval) TRY(SetApproval(transaction, to.approval, by));
  if (!from || from->gate != to.gate) TRY(SetGate(transaction, to.gate, by));
  return {};
}

Policy Changed(Policy policy, const PolicyChange& change) {
  return {change.mode.value_or(policy.mode), change.network.value_or(policy.network),
          change.approval.value_or(policy.approval), change.gate.value_or(policy.gate)};
}

std::string WiderKnob(const Policy& policy, const Policy& limit) {
  const auto words = [](std::string_view knob, auto wider, auto narrower) {
    return Cat(knob, " ", wider, " is wider than ", narrower);
  };
  if (policy.mode > limit.mode) return words("mode", policy.mode, limit.mode);
  if (policy.gate > limit.gate) return words("gate", policy.gate, limit.gate);
  // Full access has the host's network, and leaves nothing to ask for.
  if (limit.mode == Mode::kDangerFullAccess) return {};
  if (policy.network > limit.network) return words("network", policy.network, limit.network);
  if (policy.approval > limit.approval) return words("approval", policy.approval, limit.approval);
  return {};
}

}  // namespace paddock
