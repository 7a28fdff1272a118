// A session's events as a host reads and writes them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/runtime/log.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

// Each is the Session method of the same meaning.
[[nodiscard]] Result<std::int64_t> AppendHostEvents(Log& log, const std::string& session,
                                                    const std::vector<HostEvent>& events);
[[nodiscard]] Result<std::vector<Event>> ReadEvents(const Log& log, const std::string& session,
                                                    std::int64_t from, std::int64_t limit);
[[nodiscard]] Result<Watch> Subscribe(Log& log, Executor strand, const std::string& session,
                                      std::function<void(const Event&)> on_event,
                                      std::optional<std::int64_t> from);

}  // namespace paddock
