#pragma once

#include "engine/src/core/core.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/locks.h"

namespace paddock {

// Engine::Interrupt. Returns whether this engine held such a call.
inline bool InterruptHere(Core& core, const InterruptOptions& options) {
  std::optional<std::set<std::string>> sessions;
  if (!options.session.empty()) sessions = {options.session};
  if (sessions && options.lock) {
    const auto tree =
        core.Read([&](const Snapshot& now) { return SessionTree(now, options.session); });
    if (tree) sessions->insert(tree->begin(), tree->end());
  }
  return core.Interrupt(sessions, options.call_id,
                        {core.ActorFor(options.by),
                         options.lock ? LockReason(options.reason) : std::string(kCancelReason)});
}

}  // namespace paddock
