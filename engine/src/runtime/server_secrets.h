// Keeps from commands whatever would let them write to a log on a server.
#pragma once

#include <string>

#include "engine/src/config/config.h"
#include "events/src/log/store.h"

namespace paddock {

// Hides the server's sockets and the files that log in to it, and reserves its ports.
void HideServer(const ServerAccess& access, Config& config);

// `options`, passing on no variable that has the password or `url`, whatever env.pass matches.
SandboxOptions WithoutServerVariables(SandboxOptions options, const std::string& url);

}  // namespace paddock
