// A session's events as a host reads and writes them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/core/core.h"

namespace paddock {

// Each is the Session method of the same meaning.
[[nodiscard]] Result<std::int64_t> AppendHostEvents(Core& core, const std::string& session,
                                                    const std::vector<HostEvent>& events);
[[nodiscard]] Result<std::vector<Event>> ReadEvents(const Core& core, const std::string& session,
                                                    std::int64_t from, std::int64_t limit);
[[nodiscard]] Result<Watch> Subscribe(Core& core, const std::string& session,
                                      std::function<void(const Event&)> on_event,
                                      std::optional<std::int64_t> from);

}  // namespace paddock
