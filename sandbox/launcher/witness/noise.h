#pragma once

#include <string_view>

#include <paddock/confinement.h>

#include "sandbox/launcher/witness/caller.h"

namespace paddock::launcher {

// Whether a forbidden attempt is one that programs make in passing and do well without.
bool IsNoise(const Caller& caller, Op op, std::string_view path);

}  // namespace paddock::launcher
