// Asks as hosts and operators see and answer them.
#pragma once

#include <string>
#include <vector>

#include "approval/src/asks/answerers.h"
#include "approval/src/asks/asks.h"
#include "engine/src/core/core.h"

namespace paddock {

inline constexpr std::string_view kExpiredReason = "it expired";

// One that has waited past its time is shown as cancelled, whether or not that is logged yet.
[[nodiscard]] Result<Ask> DescribeAsk(const std::string& session, const AskState& state);

[[nodiscard]] Result<Ask> GetAsk(const Core& core, const std::string& id);
[[nodiscard]] Result<std::vector<Ask>> ListAsks(Core& core, const std::string& session);

// Puts `ask` to the engine's answerers and logs their answer, or calls `unanswered` if all pass.
void ConsultAnswerers(Core& core, const Ask& ask, std::function<void()> unanswered);

// Logs `answer`, and the grants that it makes.
[[nodiscard]] Result<Ask> DecideAsk(Core& core, const std::string& id, const Answer& answer);

}  // namespace paddock
