#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/core/core.h"

namespace paddock {

// A session now, or as of seq `at`. For the past and for an import it goes by the logged settings
// alone; nothing is `running` then, and only the session's own lock counts.
[[nodiscard]] Result<SessionInfo> DescribeSession(const Core& core, const Snapshot& snapshot,
                                                  const std::string& id,
                                                  std::optional<std::int64_t> at = std::nullopt);

// The name of the preset that the session's knobs amount to.
[[nodiscard]] Result<std::string> CurrentPreset(const Core& core, const SessionView& log,
                                                const Standing& standing);

// The ids of the calls and jobs that a living engine is running.
[[nodiscard]] Result<std::vector<std::string>> RunningCalls(const Core& core,
                                                            const SessionView& log);

// `id` and all its descendants, parents first.
[[nodiscard]] Result<std::vector<std::string>> SessionTree(const Snapshot& snapshot,
                                                           const std::string& id);

}  // namespace paddock
