#pragma once

#include <sys/types.h>

#include "sandbox/launcher/protocol.h"
#include "sandbox/launcher/witness/listener.h"

namespace paddock::launcher {

// Confines a new process, which takes the orders up to Order::kBegin, and returns once it has
// become the command. If it does not, the launcher reports why and exits.
pid_t StartCommand(const Plan& plan, Listener& listener);

}  // namespace paddock::launcher
