#include "events/src/sqlite/purge.h"

#include <sqlite3.h>

#include <array>
#include <optional>
#include <thread>

#include "events/src/base/fail.h"

namespace paddock::sqlite {
namespace {

using std::chrono::milliseconds;

// How long a reader may keep the write-ahead log from starting over before a purge gives up.
constexpr milliseconds kReaderPatience{5000};

// Longer than a waiting writer sleeps between its tries.
void LetOthersWrite() { std::this_thread::sleep_for(milliseconds(3)); }

// Checkpoints until the write-ahead log can start over, or holds at most `tolerated` bytes. Each
// try holds up writers, so it is brief. Returns false if a reader or a full disk is in the way.
Result<bool> DrainWal(GroupCommit& writer, int mode, std::int64_t tolerated,
                      milliseconds patience) {
  const auto give_up = std::chrono::steady_clock::now() + patience;
  do {
    Connection::Checkpointed result;
    TRY(writer.Borrow(
        [&](Connection& connection) -> Status {
          result = connection.Checkpoint(mode);
          if (Contains(std::array{SQLITE_OK, SQLITE_BUSY, SQLITE_FULL}, result.code)) return {};
          throw SQLite::Exception(sqlite3_errstr(result.code), result.code);
        },
        Priority::kStop));
    if (result.code != SQLITE_BUSY) return result.code == SQLITE_OK;
    if (result.wal_bytes && *result.wal_bytes <= tolerated) return true;
    std::this_thread::sleep_for(milliseconds(result.wal_bytes ? 20 : 1));
  } while (std::chrono::steady_clock::now() < give_up);
  return false;
}

// Erases hidden sessions and then shrinks the file, in writes that each change a bounded number of
// bytes. The write-ahead log starts over between them, so that they all fit in its reserved room.
class Purger {
 public:
  Purger(GroupCommit& writer, const Reserve& reserve) : writer_(writer), reserve_(reserve) {}

  Result<Remains> Run(const Presence& presence) {
    TRY(writer_.Borrow([&](Connection& connection) { return Plan(connection, presence); },
                       Priority::kStop));
    if (done_) {
      // An earlier purge may have done all but this.
      TRY(DrainWal(writer_, SQLITE_CHECKPOINT_TRUNCATE, -1, milliseconds(200)));
      return Remains::kNothing;
    }
    while (!done_) {
      const std::int64_t tolerated = plentiful_ ? 8 * reserve_.unit() : 0;
      const bool room =
          TRY(DrainWal(writer_, SQLITE_CHECKPOINT_RESTART, tolerated, kReaderPatience));
      if (!room) return Remains::kText;
      LetOthersWrite();
      TRY(writer_.Write([&](Connection& connection) { return Step(connection); }, Priority::kStop));
      LetOthersWrite();
    }
    // The write-ahead log still holds old pages.
    const bool emptied = TRY(DrainWal(writer_, SQLITE_CHECKPOINT_TRUNCATE, -1, kReaderPatience));
    // Erased rows are zeroed, but not the copies that they left behind when pages were rebalanced.
    return emptied ? Remains::kStrayCopies : Remains::kText;
  }

 private:
  static constexpr std::int64_t kRowsAtOnce = 16;

  Status Plan(Connection& connection, const Presence& presence) {
    for (Rows rows = connection.Select("SELECT id, holder FROM sessions WHERE name IS NULL");
         rows.Next();) {
      if (!presence.IsHeld(rows.Text(1))) sessions_.push_back(rows.Integer(0));
    }
    plentiful_ = reserve_.Plentiful();
    step_bytes_ = plentiful_ ? reserve_.unit() : reserve_.unit() / 2;
    // Shrinking the file frees the room beyond its end, which a full disk may not give back.
    kept_free_bytes_ = plentiful_ ? 0 : reserve_.unit();
    done_ = sessions_.empty() && connection.FreeBytes() <= kept_free_bytes_;
    return {};
  }

  Status Step(Connection& connection) {
    constexpr int kMostRounds = 256;  // Some rounds take time and yet change few pages.
    connection.Script("PRAGMA secure_delete = ON");
    for (int round = 0; round < kMostRounds && connection.DirtyBytes() < step_bytes_; ++round) {
      if (!sessions_.empty()) {
        if (!EraseSome(connection, sessions_.back())) sessions_.pop_back();
        continue;
      }
      const std::int64_t free = connection.FreeBytes();
      if (free > kept_free_bytes_) connection.Run("PRAGMA incremental_vacuum(16)");
      // A log that was rebuilt from a dump may have no auto_vacuum, and shrinks only by Compact.
      done_ = connection.FreeBytes() == free;
      if (done_) break;
    }
    return {};
  }

  // Erases a few rows of a session. Returns whether any may be left.
  bool EraseSome(Connection& connection, std::int64_t session) {
    // Claiming it stops a holder that was wrongly taken for dead from publishing what is left.
    if (connection.Run("UPDATE sessions SET holder = NULL WHERE id = ? AND name IS NULL",
                       session) == 0) {
      return false;
    }
    if (connection.Run("DELETE FROM tags WHERE (session, tag, seq) IN "
                       "(SELECT session, tag, seq FROM tags WHERE session = ? LIMIT ?)",
                       session, kRowsAtOnce) > 0) {
      return true;
    }
    for (std::int64_t rows = 0, bytes = 0; rows < kRowsAtOnce && bytes < step_bytes_ / 4; ++rows) {
      const std::optional<std::int64_t> erased = EraseEvent(connection, session);
      if (!erased) {
        connection.Run("DELETE FROM sessions WHERE id = ?", session);
        return false;
      }
      bytes += *erased;
    }
    return true;
  }

  // Returns the size of the event, if there was one.
  std::optional<std::int64_t> EraseEvent(Connection& connection, std::int64_t session) {
    std::int64_t position = 0;
    std::int64_t bytes = 0;
    if (Rows row = connection.Select("SELECT position, length(CAST(data AS BLOB)) FROM events "
                                     "WHERE session = ? ORDER BY seq LIMIT 1",
                                     session);
        row.Next()) {
      position = row.Integer(0);
      bytes = row.Integer(1);
    } else {
      return std::nullopt;
    }
    // Zeroing it would outgrow a step. Its pages are freed as they are, and go as the file shrinks.
    const bool large = bytes > step_bytes_;
    if (large) {
      kept_free_bytes_ = 0;
      connection.Script("PRAGMA secure_delete = FAST");
    }
    connection.Run("DELETE FROM events WHERE position = ?", position);
    if (large) connection.Script("PRAGMA secure_delete = ON");
    return bytes;
  }

  GroupCommit& writer_;
  const Reserve& reserve_;
  std::vector<std::int64_t> sessions_;
  bool plentiful_ = false;
  std::int64_t step_bytes_ = 0;
  std::int64_t kept_free_bytes_ = 0;
  bool done_ = false;
};

// VACUUM builds the new file in a temporary one, and copies that into the write-ahead log.
Result<std::int64_t> Rewrite(Connection& connection, const Reserve& reserve,
                             std::string_view file) {
  constexpr std::int64_t kMegabyte = 1'000'000;
  const std::int64_t needed =
      2 * (connection.Bytes() - connection.FreeBytes()) + 3 * reserve.unit();
  if (const std::int64_t free = reserve.FreeBytes(); free < needed) {
    return Fail(Code::kStorage, "rewriting the log ", file, " takes ", needed / kMegabyte + 1,
                " MB of free space, and its disk has ", free / kMegabyte,
                " MB; make room and try again");
  }
  connection.Script("PRAGMA temp_store = FILE; PRAGMA auto_vacuum = INCREMENTAL");
  const Status rewritten = Guarded(file, [&] {
    connection.Script("VACUUM");
    return Status();
  });
  connection.Script("PRAGMA temp_store = MEMORY");
  return rewritten.map([&] { return connection.Bytes(); });
}

}  // namespace

Result<Remains> PurgeLog(GroupCommit& writer, const Reserve& reserve, const Presence& presence) {
  return Purger(writer, reserve).Run(presence);
}

Result<std::int64_t> CompactLog(GroupCommit& writer, const Reserve& reserve,
                                const Presence& presence, std::string_view file) {
  const auto unfinished = [&] {
    return Fail(Code::kStorage, "old pages of the log ", file,
                " cannot be dropped while a long read goes on or the disk is full; try again when "
                "that is over");
  };
  const auto empty_wal = [&] {
    return DrainWal(writer, SQLITE_CHECKPOINT_TRUNCATE, -1, kReaderPatience);
  };
  const Remains remains = TRY(PurgeLog(writer, reserve, presence));
  if (remains == Remains::kText) return unfinished();
  const bool ready = TRY(empty_wal());
  if (!ready) return unfinished();

  std::int64_t bytes = 0;
  const Status rewritten = writer.Borrow(
      [&](Connection& connection) -> Status {
        bytes = TRY(Rewrite(connection, reserve, file));
        return {};
      },
      Priority::kNormal);
  const Result<bool> emptied = empty_wal();  // After a failure too, to give its space back.
  TRY(rewritten);
  TRY(emptied);
  if (!*emptied) return unfinished();
  return bytes;
}

}  // namespace paddock::sqlite
