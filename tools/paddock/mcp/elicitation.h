// An ask as a form for the client's user, and the user's answer.
#pragma once

#include <paddock/call.h>

#include "tools/paddock/mcp/wire.h"

namespace paddock::cli::mcp {

// The parameters of `elicitation/create`, the same in every revision.
json ApprovalForm(const Ask& ask);

// What the client's `result` for that form decides. Only `accept` with an allowing value that the
// form offered allows; whatever is not a clear yes or no is Outcome::kCancelled.
Outcome ReadApproval(const json& result, bool grantable);

}  // namespace paddock::cli::mcp
