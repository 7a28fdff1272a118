#include "events/src/sqlite/purge.h"

#include <thread>

namespace paddock::sqlite {
namespace {

// Rewriting the file holds up writers, for about as long as copying it would.
constexpr std::int64_t kLargestFileToRewrite = std::int64_t{256} << 20U;

// Longer than a waiting writer sleeps between its tries.
void LetOthersWrite() { std::this_thread::sleep_for(std::chrono::milliseconds(3)); }

std::vector<std::int64_t> Abandoned(Connection& connection, const Presence& presence) {
  std::vector<std::int64_t> sessions;
  Rows rows = connection.Select("SELECT id, holder FROM sessions WHERE name IS NULL");
  while (rows.Next()) {
    if (!presence.IsHeld(rows.Text(1))) sessions.push_back(rows.Integer(0));
  }
  return sessions;
}

// Erases up to about `budget` rows of a session, and takes them off it. Returns whether it is gone.
bool EraseSome(Connection& connection, std::int64_t session, std::int64_t& budget) {
  // Claiming it stops a holder that was wrongly taken for dead from publishing what is left.
  if (connection.Run("UPDATE sessions SET holder = NULL WHERE id = ? AND name IS NULL", session) ==
      0) {
    return true;
  }
  budget -= connection.Run(
      "DELETE FROM tags WHERE (session, tag, seq) IN "
      "(SELECT session, tag, seq FROM tags WHERE session = ? LIMIT ?)",
      session, budget);
  budget -= connection.Run(
      "DELETE FROM events WHERE position IN (SELECT position FROM events WHERE session = ? LIMIT "
      "?)",
      session, budget);
  if (budget == 0) return false;
  budget -= connection.Run("DELETE FROM sessions WHERE id = ?", session);
  return true;
}

void GiveSpaceBack(Connection& connection) {
  const auto free_pages = [&] { return connection.Integer("PRAGMA freelist_count"); };
  const std::int64_t used_pages = connection.Integer("PRAGMA page_count") - free_pages();
  if (used_pages * connection.Integer("PRAGMA page_size") <= kLargestFileToRewrite) {
    // secure_delete zeroes the rows; only this also drops stale copies in the slack of live pages.
    connection.Script("PRAGMA temp_store = FILE; VACUUM");
    return;
  }
  for (std::int64_t left = free_pages(); left > 0; left -= 2000) {
    connection.Run("PRAGMA incremental_vacuum(2000)");
    LetOthersWrite();
  }
}

// The write-ahead log still holds old pages. Waiting for a reader here holds up writers, so the
// waits are short; if a reader outlasts them all, later commits overwrite those pages.
void EmptyWriteAheadLog(Connection& connection) {
  connection.set_patience(std::chrono::milliseconds(50));
  for (int attempt = 0; attempt < 40; ++attempt) {
    if (connection.Integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0) return;
    LetOthersWrite();
  }
}

}  // namespace

void PurgeHiddenSessions(Connection& connection, const Presence& presence) {
  std::vector<std::int64_t> sessions = Abandoned(connection, presence);
  if (sessions.empty()) return;
  while (!sessions.empty()) {
    std::int64_t budget = 5000;
    connection.Run("BEGIN IMMEDIATE");
    while (budget > 0 && !sessions.empty() && EraseSome(connection, sessions.back(), budget)) {
      sessions.pop_back();
    }
    connection.Run("COMMIT");
    LetOthersWrite();
  }
  GiveSpaceBack(connection);
  EmptyWriteAheadLog(connection);
}

}  // namespace paddock::sqlite
