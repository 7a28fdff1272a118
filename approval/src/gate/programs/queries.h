// The uses of a toolchain that only ask it something, such as its version.
#pragma once

#include "approval/src/gate/programs/call.h"

namespace paddock::gate {

// Whether `call` is one of them. Each works without write access and without the network.
bool IsQuery(const ProgramCall& call);

}  // namespace paddock::gate
