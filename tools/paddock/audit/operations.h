#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// replay, verify, checkpoint, audit, export, import, and the deletion of sessions.
Operations AuditOperations();

}  // namespace paddock::cli
