// The events of all sessions as one stream, each once.
#pragma once

#include <stop_token>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"

namespace paddock {

// Audit::Feed.
[[nodiscard]] Result<FeedPage> ReadFeed(const Log& log, const FeedQuery& query);

// Audit::FollowFeed. `directory` and `url` say where `log` is, or where it will be made.
[[nodiscard]] Status FollowFeed(const Log& log, const fs::path& directory, const std::string& url,
                                FeedQuery query, const std::stop_token& stop,
                                const Sink<FeedPage>& sink);

}  // namespace paddock
