#pragma once

#include <cstdint>
#include <string_view>

#include "events/src/sqlite/group_commit.h"
#include "events/src/sqlite/presence.h"

namespace paddock::sqlite {

// Store::Purge and Store::Compact. `reserve` is the writer's.
[[nodiscard]] Result<Remains> PurgeLog(GroupCommit& writer, const Reserve& reserve,
                                       const Presence& presence);
[[nodiscard]] Result<std::int64_t> CompactLog(GroupCommit& writer, const Reserve& reserve,
                                              const Presence& presence, std::string_view file);

}  // namespace paddock::sqlite
