// The operator's commands before and after a tool.
#pragma once

#include <functional>
#include <optional>

#include "engine/src/calls/supervisor.h"

namespace paddock {

// Runs the hooks that apply, one after another, under the session's policy: the `after` hooks if
// there is a `result`. A failed `before` hook is the last. What `owner` refers to must last until
// `done` is called: with kHookRefused if a hook ran and failed, or with why one could not be run.
void RunHooks(const Supervisor& supervisor, const RunOwner& owner, const fs::path& workspace,
              const std::optional<CallResult>& result, std::function<void(const Status&)> done);

}  // namespace paddock
