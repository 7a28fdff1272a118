// Landlock cannot tell the command's new pseudo-terminals from the user's, so it allows none, and
// the listener opens those whose master side the command or the launcher holds.
#pragma once

#include <string>

#include "sandbox/launcher/protocol.h"
#include "sandbox/launcher/witness/caller.h"

namespace paddock::launcher {

bool IsHarmlessDevice(const std::string& path);

// Whether `path` is a pseudo-terminal that the command made, or was given.
bool IsOwnTerminal(const Plan& plan, const std::string& path);

// Opens a path for which IsOwnTerminal held.
Response OpenOwnTerminal(const Plan& plan, const std::string& path, int flags);

// Carries out TIOCGPTPEER, which opens the other side of a master.
Response OpenPeerTerminal(const Plan& plan, const Caller& caller);

}  // namespace paddock::launcher
