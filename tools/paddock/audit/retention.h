// What `session delete`, `session prune` and `compact` do, as commands and as methods.
#pragma once

#include <paddock/audit.h>

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

Result<Output> EraseSession(const Audit& audit, const Arguments& arguments);
Result<Output> EraseIdleSessions(const Audit& audit, const Arguments& arguments);
Result<Output> CompactLog(const Audit& audit, const Arguments& arguments);

}  // namespace paddock::cli
