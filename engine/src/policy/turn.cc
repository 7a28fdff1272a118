#include "engine/src/policy/turn.h"

#include "engine/src/records/records.h"
#include "presets/src/knobs.h"

namespace paddock {

Result<Turn> FoldTurn(const SessionView& log, std::int64_t now) {
  constexpr std::int64_t kUnmarkedTurnMs = std::int64_t{10} * 60 * 1000;
  const Knobs knobs = TRY(FoldKnobs(log, {}));
  const std::optional<Event> mark = TRY(log.Last({.type = kTurnEvent}));
  if (!mark) return Turn{knobs.last_switch(), now - kUnmarkedTurnMs};
  return Turn{std::max(mark->seq, knobs.last_switch())};
}

Result<std::vector<Event>> Recent(const SessionView& log, const Turn& turn, std::string_view tag,
                                  std::int64_t limit) {
  std::vector<Event> events;
  TRY(log.Scan({.tag = tag, .from = turn.first_seq, .newest_first = true}, [&](Event& event) {
    if (!turn.Holds(event.seq, event.time)) return false;
    events.push_back(std::move(event));
    return std::ssize(events) < limit;
  }));
  return events;
}

}  // namespace paddock
