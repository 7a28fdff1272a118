#pragma once

#include "sandbox/launcher/protocol.h"

namespace paddock::launcher {

// Gives up unless bwrap has put the launcher in a PID namespace of its own. Then closes what bwrap
// leaves open in /dev.
void FinishMounts(const Plan& plan);

// Gives up unless every rule is mounted where the plan says, and still is: replacing a file from
// outside takes away the mount on it.
void CheckMounts(const Plan& plan);

// The kernel drops a mount when a process outside replaces the file beneath it, as `git config`
// does. The new file is then not covered.
void ReportLostMounts(const Plan& plan);

}  // namespace paddock::launcher
