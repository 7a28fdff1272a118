#pragma once

#include <vector>

#include "approval/src/gate/walk/arg.h"
#include "approval/src/gate/walk/judgement.h"

namespace paddock::gate {

// Lets the strictest of the rules that match `command` overrule `judgement`. No rule lowers what is
// obscure or dangerous. `command` is not empty.
void ApplyRules(const std::vector<GateRule>& rules, Args command, Judgement& judgement);

}  // namespace paddock::gate
