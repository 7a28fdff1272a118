#pragma once

#include <memory>
#include <string>

#include "engine/src/calls/callbacks.h"
#include "engine/src/calls/supervisor.h"
#include "engine/src/tools/jobs.h"

namespace paddock {

// The work of a call that leaves `run` going as a job: it ends once that has begun, or has failed
// to. What `owner` refers to must last until then. `text` is the command, for job_list.
work::Await StartAsJob(const Supervisor& supervisor, Jobs& jobs, const RunOwner& owner,
                       work::RunCommand run, std::string text, std::shared_ptr<JobCallbacks> host);

}  // namespace paddock
