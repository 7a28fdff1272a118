#pragma once

#include <string>

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// The OpenRPC document of the methods among `topics`, and of what `serve` sends unasked.
std::string OpenRpcDocument(const Topics& topics);

}  // namespace paddock::cli
