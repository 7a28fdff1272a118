// Making sessions.
#pragma once

#include <string>
#include <string_view>

#include <paddock/engine.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"
#include "engine/src/sessions/tenancy.h"

namespace paddock {

// kInvalidArguments unless `id` is one that SessionOptions allows.
[[nodiscard]] Status CheckSessionId(std::string_view id);

// Each returns the new session's id.
[[nodiscard]] Result<std::string> CreateSession(Log& log, const Settings& settings,
                                                const SessionOptions& options,
                                                const BackendProbe& probe);
[[nodiscard]] Result<std::string> ForkSession(Log& log, const Settings& settings,
                                              const std::string& source,
                                              const ForkOptions& options);

}  // namespace paddock
