#pragma once

#include <string>

#include "engine/src/calls/callbacks.h"
#include "engine/src/calls/slots.h"
#include "engine/src/calls/supervisor.h"
#include "engine/src/sessions/answers.h"

namespace paddock {

// What an engine's calls share.
struct CallServices {
  const Supervisor& supervisor;
  InFlight& in_flight;
  Slots& slots;
  const Toolbox& tools;
  Jobs& jobs;
  const Answerers& answerers;
};

// Session::Call. See Callbacks for `done_blocks`.
void StartCall(const CallServices& services, const std::string& session, CallRequest request,
               const Callbacks::Done& done, bool done_blocks);

}  // namespace paddock
