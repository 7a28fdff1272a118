#pragma once

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"

namespace paddock {

// VerifyExport, and with a `log` Audit::VerifyExport.
[[nodiscard]] Result<Verdict> VerifyExportBeside(const Log* log, int fd,
                                                 const VerifyExportOptions& options,
                                                 const Progress& progress);

}  // namespace paddock
