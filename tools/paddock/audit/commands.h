// What the rows of operations.cc do. Each Run function is the command; the others serve both it and
// the method.
#pragma once

#include <paddock/audit.h>

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

Result<Output> ReplaySession(const Audit& audit, const Arguments& arguments);
Result<int> RunReplay(const Invocation& invocation);

Result<Output> ListCalls(const Audit& audit, const Arguments& arguments);
Result<int> RunAudit(const Invocation& invocation);

Result<int> RunImport(const Invocation& invocation);

}  // namespace paddock::cli
