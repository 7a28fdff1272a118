// What the store's own chain records of the sessions.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engine/src/runtime/log.h"

namespace paddock {

[[nodiscard]] Result<ChainHead> HeadOf(const Snapshot& snapshot, const std::string& session);

// The write's scope must name kStoreChain.
[[nodiscard]] Status AppendToStoreChain(Writer& writer, Record record);

// Visits each head that is recorded from seq `from` on, at a creation, an import or a checkpoint.
using HeadVisitor = std::function<Status(std::int64_t seq, const ChainHead& head)>;
[[nodiscard]] Status ScanRecordedHeads(const Snapshot& snapshot, std::int64_t from,
                                       const HeadVisitor& visit);

// Audit::Checkpoint.
[[nodiscard]] Result<std::string> Checkpoint(Log& log, const Actor& by);

}  // namespace paddock
