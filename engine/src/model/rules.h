#pragma once

#include <optional>
#include <vector>

#include "approval/src/asks/answerers.h"
#include "engine/src/config/config.h"
#include "engine/src/model/session_policy.h"

namespace paddock {

// What the operator's rules say to `request`. A rule that rejects any part of it rejects it, and
// it is allowed only if rules allow every part. The answer names the rules.
std::optional<Answer> AnswerByRule(const std::vector<ApprovalRule>& rules, const Widening& request,
                                   const SessionPolicy& session);

}  // namespace paddock
