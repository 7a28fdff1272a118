// Making sessions.
#pragma once

#include <string>
#include <string_view>

#include "engine/src/core/core.h"

namespace paddock {

// kInvalidArguments unless `id` is one that SessionOptions allows.
[[nodiscard]] Status CheckSessionId(std::string_view id);

// Each returns the new session's id.
[[nodiscard]] Result<std::string> CreateSession(Core& core, const SessionOptions& options);
[[nodiscard]] Result<std::string> ForkSession(Core& core, const std::string& source,
                                              const ForkOptions& options);

// Appends an event of `type` to the store's own chain, with the session's present length and head
// and the fields of the object `more`.
[[nodiscard]] Status RecordInStoreChain(Writer& writer, std::string_view type,
                                        const std::string& session, const Actor& by, Json more);

}  // namespace paddock
