// The reads that no image serves.
#include <charconv>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/postgres/reader.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {
namespace {

constexpr int kRowsPerTrip = 5000;
constexpr std::string_view kCursorHere = "SELECT horizon, open FROM paddock.cursor_here()";

// A cursor is "LOG:HORIZON:{OPEN,...}".
Cursor CursorFrom(const LogServer& server, const ResultRows& here) {
  return Cat(server.log_id(), ":", here.Text(0, 0), ":", here.Text(0, 1));
}

std::optional<std::int64_t> TxnFrom(std::string_view text) {
  std::int64_t txn = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), txn);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(txn)
                                                                  : std::nullopt;
}

bool IsTxnArray(std::string_view text) {
  if (!text.starts_with('{') || !text.ends_with('}')) return false;
  return text == "{}" || std::ranges::all_of(Split(text.substr(1, text.size() - 2), ','),
                                             [](auto one) { return TxnFrom(one).has_value(); });
}

}  // namespace

Result<std::vector<std::string>> ImageReader::List(std::string_view after, std::int64_t limit,
                                                   const Tags& tags) const {
  std::string last(after.empty() ? kStoreChain : after);
  if (!after.empty()) TRY(LoadExisting(after));
  std::vector<std::string> keys;
  for (const std::string& tag : tags) keys.push_back(TagKey(tag));
  std::vector<std::string> names;
  for (std::int64_t left = limit; left > 0; left -= kRowsPerTrip) {
    const ResultRows rows =
        TRY(Ask({"SELECT name FROM paddock.sessions s"
                 " WHERE position > (SELECT position FROM paddock.sessions WHERE name = $1)"
                 " AND name IS NOT NULL AND NOT EXISTS (SELECT FROM unnest($2::text[]) wanted WHERE"
                 "  (SELECT seq FROM paddock.tags WHERE session = s.id AND tag = wanted"
                 "   ORDER BY seq LIMIT 1) IS NULL)"
                 " ORDER BY position LIMIT $3",
                 {last, ArrayOf(keys), Cat(std::min<std::int64_t>(left, kRowsPerTrip))}}));
    for (int row = 0; row < rows.size(); ++row) names.emplace_back(rows.Text(row, 0));
    if (rows.size() < kRowsPerTrip) break;
    last = names.back();
  }
  Expect(names);
  return names;
}

Result<std::vector<EventAddress>> ImageReader::Find(std::string_view tag) const {
  const std::string key = TagKey(tag);
  const ResultRows rows = TRY(Ask({"SELECT name, seq FROM paddock.find($1)", {key}}));
  std::vector<EventAddress> found;
  std::vector<std::string> sessions;
  std::string lines;
  for (int row = 0; row < rows.size(); ++row) {
    found.push_back({std::string(rows.Text(row, 0)), rows.Integer(row, 1)});
    sessions.push_back(found.back().session);
    lines += Cat(row == 0 ? "" : "\n", rows.Text(row, 0), " ", rows.Text(row, 1));
  }
  if (cache_ != nullptr) finds_.emplace(key, Sha256({lines}));
  if (expected_.empty()) Expect(std::move(sessions));
  return found;
}

Status ImageReader::ScanTags(std::string_view session, const TagVisitor& visit) const {
  const SharedImage image = TRY(Whole(session));
  return ScanTagsOf(image->id, visit);
}

Status ImageReader::ScanTagsOf(std::int64_t id, const TagVisitor& visit) const {
  for (TagRow last{"", SeqRange().low};;) {
    const ResultRows rows =
        TRY(Ask({"SELECT tag, seq, whole FROM paddock.tags"
                 " WHERE session = $1 AND (tag, seq) > ($2, $3) ORDER BY tag, seq LIMIT $4",
                 {Cat(id), last.tag, Cat(last.seq), Cat(kRowsPerTrip)}}));
    for (int row = 0; row < rows.size(); ++row) {
      last = {std::string(rows.Text(row, 0)), rows.Integer(row, 1)};
      const std::string whole = FromBase64(rows.Text(row, 2)).value_or("");
      // A row that a lookup of `whole` would not find is not that tag.
      TRY(visit({!whole.empty() && TagKey(whole) == last.tag ? whole : last.tag, last.seq}));
    }
    if (rows.size() < kRowsPerTrip) return {};
  }
}

Result<Cursor> ImageReader::CursorHere() const {
  if (cursor_) return *cursor_;
  const ResultRows here = TRY(Ask({std::string(kCursorHere)}));
  return cursor_.emplace(CursorFrom(source_.server, here));
}

Result<std::vector<SessionChange>> ImageReader::ChangesSince(const Cursor& cursor) const {
  if (source_.server.log_id().empty()) return {};
  const std::vector<std::string_view> parts = Split(cursor, ':');
  const auto unknown = [&](std::string_view why) {
    return Fail(Code::kInvalidArguments, "the cursor ", why, " the log ", source_.server.shown());
  };
  if (parts.size() != 3 || parts[0] != source_.server.log_id() || !TxnFrom(parts[1]) ||
      !IsTxnArray(parts[2])) {
    return unknown("is not one of");
  }
  const TripResults results = TRY(Trip(
      {{std::string(kCursorHere)},
       {"SELECT * FROM paddock.changes($1, $2)", {std::string(parts[1]), std::string(parts[2])}}}));
  if (!cursor_) cursor_ = CursorFrom(source_.server, results[0]);
  if (TxnFrom(parts[1]) > results[0].Integer(0, 0)) return unknown("is ahead of");
  std::vector<SessionChange> changes;
  const ResultRows& rows = results[1];
  changes.reserve(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    changes.push_back(
        {std::string(rows.Text(row, 0)), std::string(rows.Text(row, 1)), rows.Integer(row, 2)});
  }
  return changes;
}

Status ImageReader::ScanTimes(const TimeVisitor& visit) const {
  for (std::int64_t txn = -1, position = 0;;) {
    const ResultRows rows = TRY(Ask(
        {"SELECT (SELECT name FROM paddock.sessions WHERE id = session), time, txn, position"
         " FROM paddock.events WHERE (txn, position) > ($1, $2) ORDER BY txn, position LIMIT $3",
         {Cat(txn), Cat(position), Cat(kRowsPerTrip)}}));
    for (int row = 0; row < rows.size(); ++row) {
      if (!rows.IsNull(row, 0)) visit(rows.Text(row, 0), rows.Integer(row, 1));
    }
    if (rows.size() < kRowsPerTrip) return {};
    txn = rows.Integer(kRowsPerTrip - 1, 2);
    position = rows.Integer(kRowsPerTrip - 1, 3);
  }
}

// now() is no later than the snapshot, so a lease that it finds to have run out was not renewed in
// time. Its holder has then given it up, even if a late renewal is still to be committed.
bool ImageReader::IsPresent(std::string_view presence) const {
  if (const auto known = present_.find(presence); known != present_.end()) return known->second;
  if (!IsText(presence)) return false;
  const Result<ResultRows> rows =
      Ask({"SELECT FROM paddock.leases WHERE name = $1 AND expires > now()", {Cat(presence)}});
  return present_[std::string(presence)] = !rows || rows->size() > 0;
}

}  // namespace paddock::postgres
