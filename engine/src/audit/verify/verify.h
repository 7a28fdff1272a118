#pragma once

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"

namespace paddock {

// Audit::Verify.
[[nodiscard]] Result<Verdict> VerifyLog(const Log& log, const Settings& settings,
                                        const VerifyOptions& options, const Progress& progress);

}  // namespace paddock
