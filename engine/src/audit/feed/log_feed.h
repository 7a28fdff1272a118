// The events of all sessions as one stream, each once.
#pragma once

#include <stop_token>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"

namespace paddock {

// Audit::Feed and Audit::FollowFeed.
[[nodiscard]] Result<FeedPage> ReadFeed(const Log& log, const FeedQuery& query);
[[nodiscard]] Status FollowFeed(const Log& log, FeedQuery query, const std::stop_token& stop,
                                const Sink<FeedPage>& sink);

}  // namespace paddock
