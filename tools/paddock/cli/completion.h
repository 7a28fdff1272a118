#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

Operations CompletionOperations();

}  // namespace paddock::cli
