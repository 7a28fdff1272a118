// The command gate, as it applies to a call of any tool.
#pragma once

#include <optional>
#include <string>

#include "engine/src/model/session_policy.h"
#include "engine/src/tools/tool.h"

namespace paddock {

struct Gating {
  std::optional<GateVerdict> verdict;   // Absent if the gate is off.
  std::optional<std::string> question;  // Why a person must be asked first, if one must.
};

// With no `scratch`, as outside a session, $TMPDIR stands for a directory in some such place.
Assessment AssessCommand(std::string_view command, const Site& site, const fs::path& workdir,
                         const Config& config);

Assessment AssessCall(const ToolSpec& tool, const Operands& operands, const Site& site,
                      const Config& config);

// What a gate that is on makes of an assessment, but for its targets. Fails with kCommandRefused.
[[nodiscard]] Result<Gating> GatingFor(Gate gate, const Assessment& assessment,
                                       const Config& config);

// Looks at the disk. Fails with kCommandRefused or kTargetRefused.
[[nodiscard]] Result<Gating> ApplyGate(const SessionPolicy& session, const ToolSpec& tool,
                                       const Operands& operands, const Config& config);

}  // namespace paddock
