// The embedded launcher, as a file that can be run.
#pragma once

#include <paddock/result.h>

#include "events/src/base/fd.h"

namespace paddock {

// A sealed memory file. Where the host runs none, a file in a temporary directory that never has a
// name and is not open for writing. Fails with kSandboxUnavailable, as "Cause; way out".
[[nodiscard]] Result<Fd> MakeLauncherFile();

}  // namespace paddock
