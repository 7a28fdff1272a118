#pragma once

#include "sandbox/launcher/protocol.h"

namespace paddock::launcher {

// Gives up unless bwrap has put the launcher in a PID namespace of its own and mounted every rule
// where the plan says. Then closes what bwrap leaves open in /dev.
void FinishMounts(const Plan& plan);

}  // namespace paddock::launcher
