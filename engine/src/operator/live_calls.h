// What runs and waits now, as the log tells it.
#pragma once

#include <vector>

#include <paddock/operator.h>

#include "events/src/log/store.h"

namespace paddock {

// Operator::LiveCalls. It reads only the events that have the tag kLiveTag, and their calls.
[[nodiscard]] Result<std::vector<LiveCall>> ListLiveCalls(const Snapshot& snapshot,
                                                          const Labels& labels = {});

}  // namespace paddock
