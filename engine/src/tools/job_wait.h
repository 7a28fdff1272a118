#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "engine/src/tools/jobs.h"
#include "engine/src/tools/work.h"

namespace paddock {

// Gives the job's report once it has ended, `patience` has run out, or its unread text has the
// OutputPattern `until`. That may be empty.
work::Await AwaitOutput(const std::shared_ptr<Job>& job, std::chrono::milliseconds patience,
                        const std::string& until);

}  // namespace paddock
