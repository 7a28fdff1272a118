// The fold of everything in a session's log that shapes a call.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/src/records/records.h"
#include "events/src/log/knob.h"
#include "presets/src/knobs.h"

namespace paddock {

struct Origin {
  Header header;
  std::int64_t seq = 0;  // Of session/created or the last fork mark. Nothing before it is live.
  std::int64_t time = 0;

  bool operator==(const Origin&) const = default;
};

[[nodiscard]] Result<Origin> FoldOrigin(const SessionView& log);

struct Standing {
  Origin origin;
  // The settings in force. Its seq is -1 if they are not the ones last logged.
  Setting<ConfigRecord> config;
  Knobs knobs;
  std::vector<Setting<Grant>> grants;
  bool unconfirmed = false;  // A process may have outlived its call.

  bool operator==(const Standing&) const = default;
};

// Gives an engine's own settings for a session that has already resolved these roots.
using LiveConfig = std::function<ConfigRecord(const ResolvedRoots&)>;

// An engine passes `live`, whose settings take the place of the logged ones. Without it this reads
// only `log`, and only by event type: what an auditor needs.
[[nodiscard]] Result<Standing> FoldStanding(const SessionView& log, const LiveConfig& live = {});

// Logs the settings in force, if they are not the ones last logged.
[[nodiscard]] Status LogConfig(Transaction& transaction, Standing& standing);

// Whether the session has its own lock on.
[[nodiscard]] Result<bool> FoldLock(const SessionView& log, const Origin& origin);
// The same for the store's own chain.
[[nodiscard]] Result<bool> FoldStoreLock(const SessionView& store_chain);

}  // namespace paddock
