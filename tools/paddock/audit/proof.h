// The commands that make and check evidence. Each Run function is the command; the others serve
// both it and the method.
#pragma once

#include <paddock/audit.h>

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

Result<Output> VerifyLog(const Audit& audit, const Arguments& arguments);
Result<int> RunVerify(const Invocation& invocation);

Result<Output> MakeCheckpoint(const Audit& audit, const Arguments& arguments);
Result<int> RunExport(const Invocation& invocation);

}  // namespace paddock::cli
