// The command gate, as it applies to a call of any tool.
#pragma once

#include <optional>
#include <string>

#include "engine/src/model/records.h"
#include "engine/src/tools/tool.h"

namespace paddock {

struct Gating {
  std::optional<GateVerdict> verdict;   // Absent if the gate is off.
  std::optional<std::string> question;  // Why a person must be asked first, if one must.
};

Assessment AssessCommand(std::string_view command, const fs::path& workspace,
                         const fs::path& workdir, const Config& config);

// Looks at the disk. Fails with kCommandRefused or kTargetRefused.
[[nodiscard]] Result<Gating> ApplyGate(Gate gate, const ToolSpec& tool, const Operands& operands,
                                       const fs::path& workspace, const Config& config,
                                       const fs::path& state);

}  // namespace paddock
