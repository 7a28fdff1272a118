#pragma once

#include <sys/types.h>

#include "sandbox/launcher/filter.h"
#include "sandbox/launcher/landlock.h"

namespace paddock::launcher {

struct Started {
  pid_t pid = 0;
  int listener = -1;
};

// Confines a new process and returns once it has become the command. If it could not, the launcher
// reports why and exits.
Started StartCommand(const Plan& plan, const Landlock& landlock, Filter& filter);

}  // namespace paddock::launcher
