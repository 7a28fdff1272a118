// The events of all chains in one order, which keeps the order of each chain. `copy-log` keeps
// every place and chain id.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <paddock/event.h>
#include <paddock/result.h>

namespace paddock {

// A store with one writer at a time has only the transaction 0, which is never open.
struct LogPlace {
  std::int64_t txn = 0;
  std::int64_t position = 0;

  LogPlace next() const { return {txn, position + 1}; }
  auto operator<=>(const LogPlace&) const = default;
};

// The id of the store's own chain.
inline constexpr std::int64_t kStoreChainId = 1;

// A staged chain may yet get a name. One that is gone has been deleted or discarded, for good.
enum class ChainState { kGone, kStaged, kNamed };

struct PlacedEvent {
  LogPlace place;
  std::int64_t chain = 0;  // Never another chain's, even one with the same name.
  ChainState state = ChainState::kGone;
  // Empty unless the chain is named and selected. Without it `event` may lack its data.
  std::string session;
  Event event;
};

// Returns whether to go on. It may take the event's strings.
using PlaceVisitor = std::function<bool(PlacedEvent& placed)>;

// The transactions that may yet add events before the last one that a snapshot has.
struct OpenWrites {
  std::vector<std::int64_t> txns;
  std::int64_t from = std::numeric_limits<std::int64_t>::max();  // Also this one, and all later.
};

}  // namespace paddock
