#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/runtime/settings.h"

namespace paddock {

// Snapshot::Describe, to which the store's own chain is kNotFound.
[[nodiscard]] Result<Chain> FindSession(const Snapshot& snapshot, const std::string& id);

// A session now, or as of seq `at`. For the past and for an import it goes by the logged settings
// alone; nothing is `running` then, and only the session's own lock counts.
[[nodiscard]] Result<SessionInfo> DescribeSession(const Settings& settings,
                                                  const Snapshot& snapshot, const std::string& id,
                                                  std::optional<std::int64_t> at = std::nullopt);

// The names of the knobs whose values the log does not give.
std::vector<std::string> UnstatedKnobs(const SessionPolicy& session);

// The name of the preset that the session's knobs amount to.
std::string CurrentPreset(const Config& config, const SessionPolicy& session);

// The ids of the calls for which a living engine is running something.
[[nodiscard]] Result<std::vector<std::string>> RunningCalls(const SessionView& log);

// `id` and all its descendants, parents first.
[[nodiscard]] Result<std::vector<std::string>> SessionTree(const Snapshot& snapshot,
                                                           const std::string& id);

}  // namespace paddock
