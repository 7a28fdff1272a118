#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// `feed` and `audit/feed`.
Operation FeedRow();

}  // namespace paddock::cli
