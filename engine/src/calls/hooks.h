// The operator's commands before and after a tool.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "engine/src/core/core.h"

namespace paddock {

bool HasHooks(const Config& config, HookTime when, std::string_view tool);

struct HookRun {
  HookTime when = HookTime::kBefore;
  std::string session;
  std::string call_id;
  std::string tool;
  std::string input;  // For each hook's stdin.
  std::stop_token stop;
  // Called once, on any thread. A hook that ran and failed is kHookRefused; any other code says
  // why one could not be run or logged.
  std::function<void(const Status&)> done;
};

// Logs and runs the hooks that apply, one after another, under the session's policy. A failed
// `before` hook is the last.
void RunHooks(Core& core, HookRun run);

}  // namespace paddock
