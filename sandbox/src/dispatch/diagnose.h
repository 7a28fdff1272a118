#pragma once

#include <paddock/sandbox.h>

#include "sandbox/src/backends/recipe.h"

namespace paddock {

// Runs `true` under each backend of `options` in turn, and says what that showed. Blocks.
Diagnosis DiagnoseMachine(const SandboxOptions& options, const Machine& machine);

}  // namespace paddock
