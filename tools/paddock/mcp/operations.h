#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

Operations McpOperations();

}  // namespace paddock::cli
