#include "events/src/sqlite/continuity.h"

#include "events/src/base/fail.h"

namespace paddock::sqlite {
namespace {

// An event goes only with its session.
bool IsAccountedFor(Connection& connection, const Continuity::Mark::Row& row) {
  return connection.Integer(
             "SELECT EXISTS (SELECT 1 FROM events WHERE session = ?1 AND seq = ?2 AND time = ?3) "
             "OR NOT EXISTS (SELECT 1 FROM sessions WHERE id = ?1 AND name IS NOT NULL)",
             row.session, row.seq, row.time) == 1;
}

Continuity::Mark::Row FirstRow(Rows rows) {
  if (!rows.Next()) return {};
  return {rows.Integer(0), rows.Integer(1), rows.Integer(2), rows.Integer(3)};
}

}  // namespace

Status Continuity::Lose(std::string_view how) {
  if (!lost_.exchange(true)) {
    loss_ = Fail(Code::kStorage, "the log ", file_, " ", how,
                 " while this program had it open, so it runs nothing more; restart it");
  }
  return loss_;
}

Status Continuity::CheckFiles() {
  const std::scoped_lock lock(mutex_);
  if (lost_ || !watch_) return loss_;
  const std::optional<std::string_view> how = watch_->Look();
  return how ? Lose(*how) : Status();
}

Result<Continuity::Mark> Continuity::Check(Connection& connection) {
  TRY(CheckFiles());
  if (!checks_events_) return Mark();
  // The mark is taken before a reader's snapshot, which therefore is no older.
  std::unique_lock lock(mutex_);
  const Mark seen = mark_;
  Mark now{.generation = watch_ ? watch_->generation() : 0};
  lock.unlock();
  now.schema_version = connection.Integer("PRAGMA schema_version");
  if (now.schema_version == seen.schema_version && now.generation == seen.generation) return now;

  connection.DropCache();
  if (IsAccountedFor(connection, seen.newest) && IsAccountedFor(connection, seen.newest_record)) {
    return now;
  }
  lock.lock();
  return tl::unexpected(Lose("was restored to an earlier state").error());
}

void Continuity::Advance(Connection& connection, Mark& mark) const {
  if (!checks_events_) return;
  mark.newest = FirstRow(connection.Select(
      "SELECT position, session, seq, time FROM events ORDER BY position DESC LIMIT 1"));
  mark.newest_record = FirstRow(connection.Select(
      "SELECT position, session, seq, time FROM events WHERE session = 1 ORDER BY seq DESC "
      "LIMIT 1"));
}

void Continuity::Remember(const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  if (mark.newest.position >= mark_.newest.position) mark_ = mark;
}

}  // namespace paddock::sqlite
