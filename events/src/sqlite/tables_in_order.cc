// The reads that go by the order of the whole log.
#include "events/src/sqlite/tables.h"

namespace paddock::sqlite {
namespace {

// From two columns: whether it has a name, and whether it has a holder.
ChainState ChainStateIn(const Rows& row, int first) {
  if (row.Integer(first) != 0) return ChainState::kNamed;
  return row.Integer(first + 1) != 0 ? ChainState::kStaged : ChainState::kGone;
}

}  // namespace

Status Tables::ScanInOrder(LogPlace from, const Tags& tags, const PlaceVisitor& visit) const {
  if (from.txn > 0) return {};
  return Guarded(file_, [&]() -> Status {
    Rows rows = connection_.Select(
        "SELECT position, session, name NOT NULL, holder NOT NULL, name, seq, time, type, data, "
        "hash FROM events NOT INDEXED LEFT JOIN sessions ON sessions.id = session "
        "WHERE position >= ? ORDER BY position",
        from.position);
    const auto held = [&](const std::string& tag) {
      return connection_.Integer("SELECT 1 FROM tags WHERE session = ? AND tag = ?",
                                 rows.Integer(1), tag) == 1;
    };
    while (rows.Next()) {
      PlacedEvent placed{.place = {0, rows.Integer(0)},
                         .chain = rows.Integer(1),
                         .state = ChainStateIn(rows, 2),
                         .event = {.seq = rows.Integer(5),
                                   .time = rows.Integer(6),
                                   .type = std::string(rows.Text(7)),
                                   .hash = std::string(rows.Text(9))}};
      if (placed.state == ChainState::kNamed && std::ranges::all_of(tags, held)) {
        placed.session = rows.Text(4);
        placed.event.data = rows.Text(8);
      }
      if (!visit(placed)) break;
    }
    return {};
  });
}

Result<ChainState> Tables::StateOfChain(std::int64_t chain) const {
  return Guarded(file_, [&]() -> Result<ChainState> {
    Rows row = connection_.Select(
        "SELECT name NOT NULL, holder NOT NULL FROM sessions WHERE id = ?", chain);
    return row.Next() ? ChainStateIn(row, 0) : ChainState::kGone;
  });
}

}  // namespace paddock::sqlite
