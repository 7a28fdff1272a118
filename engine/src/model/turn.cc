#include "engine/src/model/turn.h"

namespace paddock {

Result<Turn> LoadTurn(const SessionView& log, const SessionPolicy& session) {
  constexpr std::int64_t kUnmarkedTurnMs = std::int64_t{10} * 60 * 1000;
  const std::optional<Event> mark = TRY(log.Last({.type = record::TurnStart::kType}));
  if (!mark) return Turn{session.last_switch(), log.snapshot().Now() - kUnmarkedTurnMs};
  return Turn{std::max(mark->seq, session.last_switch())};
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
