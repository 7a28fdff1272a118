// What the launcher and its command give up. Every failure gives up.
#pragma once

#include "sandbox/launcher/protocol.h"

namespace paddock::launcher {

enum class Role { kSupervisor, kCommand };

// Leaves root what `tar` and another user's workspace need, and everyone else nothing. A root
// supervisor can also watch and kill its command. Acts on the calling thread.
void DropCapabilities(Role role);

// Whether this process has CAP_SYS_PTRACE, which root in a container often lacks.
bool MayTraceAnything();

// Enters the plan's cgroups and sets its hard limits.
void ApplyLimits(const Plan& plan);

}  // namespace paddock::launcher
