// The part of Engine::Diagnose that looks for a configuration, or a log, under which calls fail.
#pragma once

#include <paddock/sandbox.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Adds to the sandbox's own `diagnosis`. It runs no hook, and changes nothing of the state
// directory. Blocks.
void CheckSetup(const Log& log, const Settings& settings, const Sandbox& sandbox,
                Diagnosis& diagnosis);

}  // namespace paddock
