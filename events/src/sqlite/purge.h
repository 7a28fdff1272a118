#pragma once

#include "events/src/sqlite/connection.h"
#include "events/src/sqlite/presence.h"

namespace paddock::sqlite {

// Store::Purge, on a connection of its own.
void PurgeHiddenSessions(Connection& connection, const Presence& presence);

}  // namespace paddock::sqlite
