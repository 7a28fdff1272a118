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

// A workspace of a fork's own.
struct ForkPlace {
  fs::path workspace;
  BackendProbe probe;
  // Called before the fork exists, with the last event that it copies.
  std::function<Status(const SessionPolicy& source, std::int64_t at, const Site& site)> fill;
};

// Each returns the new session's id.
[[nodiscard]] Result<std::string> CreateSession(Log& log, const Settings& settings,
                                                const SessionOptions& options,
                                                const BackendProbe& probe);
[[nodiscard]] Result<std::string> ForkSession(Log& log, const Settings& settings,
                                              const std::string& source, const ForkOptions& options,
                                              const ForkPlace* place = nullptr);

}  // namespace paddock
