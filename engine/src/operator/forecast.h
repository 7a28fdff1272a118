// What would become of a command in a session that is never logged.
#pragma once

#include <string>
#include <string_view>

#include <paddock/operator.h>

#include "engine/src/runtime/settings.h"
#include "engine/src/sessions/tenancy.h"
#include "engine/src/tools/tool.h"

namespace paddock {

// The policy that a new session in `workspace` would have. Nothing is made.
[[nodiscard]] Result<SessionPolicy> TrialPolicy(const Settings& settings, const Policy& knobs,
                                                const fs::path& workspace, const fs::path& scratch);

// Operator::Explain. `backend` is asked only where the backends differ.
[[nodiscard]] Result<CommandForecast> ForecastCommand(
    const Settings& settings, const ToolSpec& bash, std::string_view command,
    const fs::path& workspace, const std::string& preset, const BackendProbe& backend);

}  // namespace paddock
