// What `session delete`, `session prune`, `compact` and `reindex` do, as commands and as methods.
#pragma once

#include <paddock/audit.h>

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

Result<Output> EraseSession(const Audit& audit, const Arguments& arguments);
Result<Output> EraseSelected(const Engine& engine, const Arguments& arguments);
Result<Output> EraseIdleSessions(const Audit& audit, const Arguments& arguments);
Result<Output> CompactLog(const Audit& audit, const Arguments& arguments);
Result<Output> ReindexLog(const Audit& audit, const Arguments& arguments);

}  // namespace paddock::cli
