#pragma once

#include <string>

#include "engine/src/calls/callbacks.h"
#include "engine/src/calls/supervisor.h"
#include "engine/src/sessions/answers.h"

namespace paddock {

// What an engine's calls share.
struct CallServices {
  const Supervisor& supervisor;
  InFlight& in_flight;
  FairQueue& slots;
  const Toolbox& tools;
  Jobs& jobs;
  const Answerers& answerers;
};

// How far a send takes its call.
enum class Goal { kPrepare, kRun };

// Session::Call and Session::Prepare. A call that is prepared comes back as pending, with no ask.
// See Callbacks for `done_blocks`.
void StartCall(const CallServices& services, const std::string& session, const std::string& tenant,
               CallRequest request, Goal goal, const Callbacks::Done& done, bool done_blocks);

}  // namespace paddock
