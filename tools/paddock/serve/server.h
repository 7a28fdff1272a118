#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

Operations ServeOperations();

}  // namespace paddock::cli
