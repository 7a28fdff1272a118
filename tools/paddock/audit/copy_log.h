#pragma once

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

[[nodiscard]] Result<int> RunCopyLog(const Invocation& invocation);

}  // namespace paddock::cli
