// The reads that go by the order of the whole log.
#include <algorithm>

#include "events/src/base/fail.h"
#include "events/src/postgres/reader.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {
namespace {

// Up to $4 events from the place ($1, $2), and none after the one that reaches $5 bytes. Only those
// of a named session with each of the tags $3 have a name and data. OFFSET 0 keeps that test from
// being made once for each of its uses.
constexpr std::string_view kEventsInOrder =
    "SELECT txn, position, session, named, staged, name, seq, time, type, data, hash FROM ("
    " SELECT *, sum(octet_length(data)) OVER (ORDER BY txn, position"
    "  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before FROM ("
    "  SELECT e.txn, e.position, e.session, s.named, s.staged, s.name, e.seq, e.time, e.type,"
    "   CASE WHEN s.name IS NOT NULL THEN e.data END AS data, e.hash"
    "  FROM paddock.events e LEFT JOIN LATERAL ("
    "   SELECT name IS NOT NULL AS named, holder IS NOT NULL AS staged,"
    "    CASE WHEN NOT EXISTS (SELECT FROM unnest($3::text[]) wanted WHERE"
    "     (SELECT t.seq FROM paddock.tags t WHERE t.session = e.session AND t.tag = wanted"
    "      ORDER BY t.seq LIMIT 1) IS NULL) THEN name END AS name"
    "   FROM paddock.sessions WHERE id = e.session OFFSET 0) s ON true"
    "  WHERE (e.txn, e.position) >= ($1, $2) ORDER BY e.txn, e.position LIMIT $4) page) sized"
    " WHERE coalesce(before, 0) < $5 ORDER BY txn, position";

// From two columns: whether it has a name, and whether it has a holder.
ChainState ChainStateIn(const ResultRows& rows, int row, int first) {
  if (rows.Flag(row, first)) return ChainState::kNamed;
  return rows.Flag(row, first + 1) ? ChainState::kStaged : ChainState::kGone;
}

}  // namespace

Status ImageReader::ScanInOrder(LogPlace from, const Tags& tags, const PlaceVisitor& visit) const {
  constexpr size_t kBytesPerTrip = size_t{1} << 20U;
  std::vector<std::string> keys;
  for (const std::string& tag : tags) keys.push_back(TagKey(tag));
  // Many scans want one event, or find none.
  for (int most = 16;; most = std::min(most * 8, 2048)) {
    const ResultRows rows = TRY(
        Ask({std::string(kEventsInOrder),
             {Cat(from.txn), Cat(from.position), ArrayOf(keys), Cat(most), Cat(kBytesPerTrip)}}));
    size_t bytes = 0;
    for (int row = 0; row < rows.size(); ++row) {
      const auto text = [&](int column) { return std::string(rows.Text(row, column)); };
      PlacedEvent placed{
          .place = {rows.Integer(row, 0), rows.Integer(row, 1)},
          .chain = rows.Integer(row, 2),
          .state = ChainStateIn(rows, row, 3),
          .session = text(5),
          .event = {rows.Integer(row, 6), rows.Integer(row, 7), text(8), text(9), text(10)}};
      bytes += placed.event.data.size();
      from = placed.place.next();
      if (!visit(placed)) return {};
    }
    if (rows.size() < most && bytes < kBytesPerTrip) return {};
  }
}

Result<ChainState> ImageReader::StateOfChain(std::int64_t chain) const {
  const ResultRows rows =
      TRY(Ask({"SELECT name IS NOT NULL, holder IS NOT NULL FROM paddock.sessions WHERE id = $1",
               {Cat(chain)}}));
  return rows.size() > 0 ? ChainStateIn(rows, 0, 0) : ChainState::kGone;
}

// A standby's snapshot does not list the open transactions, and tells only the oldest.
Result<OpenWrites> ImageReader::ListOpenWrites() const {
  const TripResults results =
      TRY(Trip({{"SELECT unnest(open) FROM paddock.cursor_here()"},
                {"SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint + shift"
                 " FROM paddock.log WHERE pg_is_in_recovery()"}}));
  OpenWrites open;
  for (int row = 0; row < results[0].size(); ++row) open.txns.push_back(results[0].Integer(row, 0));
  if (results[1].size() > 0) open.from = results[1].Integer(0, 0);
  return open;
}

}  // namespace paddock::postgres
