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
  // Called once, on any thread: with how a hook failed, with nothing if none did, or with an error
  // of the log's.
  std::function<void(Result<std::optional<std::string>>)> done;
};

// Logs and runs the hooks that apply, one after another, under the session's policy. A failed
// `before` hook is the last.
void RunHooks(Core& core, HookRun run);

}  // namespace paddock
