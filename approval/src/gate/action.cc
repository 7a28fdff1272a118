#include <algorithm>

#include "approval/src/gate/classifier.h"

namespace paddock {
namespace {

GateAction ActionForOne(Gate gate, CommandClass command_class) {
  if (gate == Gate::kNone || command_class == CommandClass::kReadOnly) return GateAction::kRun;
  if (command_class == CommandClass::kDangerous) return GateAction::kRefuse;
  if (gate == Gate::kAuto) return GateAction::kRun;
  if (gate == Gate::kAsk) return GateAction::kAsk;
  return command_class == CommandClass::kShellComplex ? GateAction::kRunReadOnly
                                                      : GateAction::kRefuse;
}

}  // namespace

GateAction ActionFor(Gate gate, const std::vector<CommandClass>& classes) {
  GateAction strictest = GateAction::kRun;
  for (const CommandClass part : classes) strictest = std::min(strictest, ActionForOne(gate, part));
  return strictest;
}

}  // namespace paddock
