#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// `paddock mcp`: the tools as a Model Context Protocol server on stdio. See docs/mcp.md.
Operations McpOperations();

}  // namespace paddock::cli
