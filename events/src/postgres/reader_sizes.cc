// The reads that add things up.
#include "events/src/base/fail.h"
#include "events/src/postgres/reader.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {
namespace {

// Where there is no log yet, no statement gives a row.
std::int64_t SumIn(const ResultRows& rows) { return rows.size() == 0 ? 0 : rows.Integer(0, 0); }

}  // namespace

Result<std::int64_t> ImageReader::BytesOf(std::string_view session) const {
  const SharedImage image = TRY(Whole(session));
  return Ask({"SELECT sum(octet_length(type) + octet_length(data) + octet_length(hash))"
              " FROM paddock.events WHERE session = $1",
              {Cat(image->id)}})
      .map(SumIn);
}

Result<LogTotals> ImageReader::Totals() const {
  const ResultRows sums =
      TRY(Ask({"SELECT count(*) - 1, sum((SELECT seq + 1 FROM paddock.events WHERE session = s.id"
               "  ORDER BY seq DESC LIMIT 1)),"
               " (SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
               "  WHERE relnamespace = 'paddock'::regnamespace AND relkind = 'r')"
               " FROM paddock.sessions s WHERE name IS NOT NULL"}));
  if (sums.size() == 0) return LogTotals();
  return LogTotals{sums.Integer(0, 0), sums.Integer(0, 1), sums.Integer(0, 2)};
}

Result<std::int64_t> ImageReader::CountOfType(std::string_view type) const {
  return Ask({"SELECT sum((SELECT count(*) FROM paddock.events WHERE session = s.id AND type = $1))"
              " FROM paddock.sessions s WHERE name IS NOT NULL",
              {Cat(type)}})
      .map(SumIn);
}

Result<std::int64_t> ImageReader::CountTagged(std::string_view tag) const {
  return Ask({"SELECT sum((SELECT count(*) FROM paddock.tags WHERE session = s.id AND tag = $1))"
              " FROM paddock.sessions s WHERE name IS NOT NULL",
              {TagKey(tag)}})
      .map(SumIn);
}

}  // namespace paddock::postgres
