#pragma once

#include <string>

#include "engine/src/calls/caller.h"
#include "engine/src/core/core.h"

namespace paddock {

// Session::Call. See Caller for `done_blocks`.
void StartCall(Core& core, const std::string& session, CallRequest request,
               const Caller::Done& done, bool done_blocks);

}  // namespace paddock
