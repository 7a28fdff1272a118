// The reads that add things up.
#include "events/src/base/fail.h"
#include "events/src/sqlite/tables.h"

namespace paddock::sqlite {

Result<std::int64_t> Tables::BytesOf(std::string_view session) const {
  return Guarded(file_, [&]() -> Result<std::int64_t> {
    const SessionRow row = TRY(Lookup(session));
    return connection_.Integer(
        "SELECT sum(length(CAST(type AS BLOB)) + length(CAST(data AS BLOB)) + length(hash)) "
        "FROM events WHERE session = ?",
        row.id);
  });
}

Result<LogTotals> Tables::Totals() const {
  return Guarded(file_, [&]() -> Result<LogTotals> {
    Rows sums = connection_.Select(
        "SELECT count(*) - 1, sum((SELECT max(seq) + 1 FROM events WHERE session = id)) "
        "FROM sessions WHERE name IS NOT NULL");
    sums.Next();
    return LogTotals{sums.Integer(0), sums.Integer(1), connection_.Bytes()};
  });
}

Result<std::int64_t> Tables::CountOfType(std::string_view type) const {
  return Guarded(file_, [&]() -> Result<std::int64_t> {
    return connection_.Integer(
        "SELECT count(*) FROM sessions CROSS JOIN events INDEXED BY events_by_type "
        "ON session = id WHERE name IS NOT NULL AND type = ?",
        type);
  });
}

Result<std::int64_t> Tables::CountTagged(std::string_view tag) const {
  return Guarded(file_, [&]() -> Result<std::int64_t> {
    return connection_.Integer(
        "SELECT count(*) FROM sessions CROSS JOIN tags ON session = id "
        "WHERE name IS NOT NULL AND tag = ?",
        tag);
  });
}

}  // namespace paddock::sqlite
