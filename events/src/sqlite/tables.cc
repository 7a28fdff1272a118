#include "events/src/sqlite/tables.h"

#include <charconv>

#include "events/src/base/clock.h"
#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"
#include "events/src/log/hash.h"
#include "events/src/sqlite/format.h"
#include "migrations/src/migrations.h"

namespace paddock::sqlite {

Tables::Tables(Connection& connection, std::string_view file, const Presence& presence,
               const WriteScope& scope)
    : connection_(connection),
      file_(file),
      presence_(presence),
      now_(NowMs()),
      claimed_(scope.changes.begin(), scope.changes.end()) {}

Result<Tables::SessionRow> Tables::Lookup(std::string_view session) const {
  if (const auto known = looked_up_.find(session); known != looked_up_.end()) return known->second;
  Rows row = connection_.Select("SELECT id, state FROM sessions WHERE name = ?", session);
  if (!row.Next()) {
    return Fail(Code::kNotFound, "no session \"", FirstChars(session, 200), "\" in ", file_,
                "; `paddock session list` shows those there are");
  }
  return looked_up_[std::string(session)] = {row.Integer(0), row.Text(1) == "sealed"};
}

Status Tables::RequireClaimed(std::string_view session) const {
  if (claimed_.contains(session)) return {};
  return Fail(Code::kStorage, "a write changed \"", session,
              "\" without naming it; this is a bug in Paddock");
}

Result<Tables::SessionRow> Tables::LookupToChange(std::string_view session) const {
  TRY(RequireClaimed(session));
  return Lookup(session);
}

Status Tables::RequireUnused(std::string_view session) const {
  TRY(RequireClaimed(session));
  if (!Lookup(session)) return {};
  return Fail(Code::kAlreadyExists, "the session \"", session, "\" exists; choose another id");
}

Result<Chain> Tables::Describe(std::string_view session) const {
  return Guarded(file_, [&]() -> Result<Chain> {
    const SessionRow row = TRY(Lookup(session));
    Rows last = connection_.Select(
        "SELECT seq, hash FROM events WHERE session = ? ORDER BY seq DESC LIMIT 1", row.id);
    if (!last.Next()) return Chain{.sealed = row.sealed};
    return Chain{last.Integer(0) + 1, std::string(last.Text(1)), row.sealed};
  });
}

Rows Tables::Select(std::int64_t session, const Query& query) const {
// The statement for either direction, as literals.
#define ORDERED(sql) (query.newest_first ? std::string_view(sql " DESC") : std::string_view(sql))
  if (!query.tag.empty()) {
    return connection_.Select(
        ORDERED("SELECT seq, time, type, data, hash FROM tags CROSS JOIN events "
                "USING (session, seq) WHERE tags.session = ? AND tags.seq BETWEEN ? AND ? "
                "AND tag = ? AND ? IN ('', type) ORDER BY tags.seq"),
        session, query.from, query.to, query.tag, query.type);
  }
  if (!query.type.empty()) {
    return connection_.Select(
        ORDERED("SELECT seq, time, type, data, hash FROM events INDEXED BY events_by_type "
                "WHERE session = ? AND seq BETWEEN ? AND ? AND type = ? ORDER BY seq"),
        session, query.from, query.to, query.type);
  }
  return connection_.Select(ORDERED("SELECT seq, time, type, data, hash FROM events "
                                    "WHERE session = ? AND seq BETWEEN ? AND ? ORDER BY seq"),
                            session, query.from, query.to);
#undef ORDERED
}

Status Tables::Scan(std::string_view session, const Query& query, const Visitor& visit) const {
  return Guarded(file_, [&]() -> Status {
    const SessionRow row = TRY(Lookup(session));
    Event event;
    for (Rows rows = Select(row.id, query); rows.Next();) {
      event.seq = rows.Integer(0);
      event.time = rows.Integer(1);
      event.type = rows.Text(2);
      event.data = rows.Text(3);
      event.hash = rows.Text(4);
      const bool more = TRY(visit(event));
      if (!more) break;
    }
    return {};
  });
}

Result<std::vector<std::string>> Tables::List(std::string_view after, std::int64_t limit,
                                              const Tags& tags) const {
  return Guarded(file_, [&]() -> Result<std::vector<std::string>> {
    const SessionRow start = TRY(Lookup(after.empty() ? kStoreChain : after));
    Rows rows = connection_.Select(
        "SELECT id, name FROM sessions WHERE id > ? AND state != 'hidden' ORDER BY id", start.id);
    const auto held = [&](const std::string& tag) {
      return connection_.Integer("SELECT 1 FROM tags WHERE session = ? AND tag = ?",
                                 rows.Integer(0), tag) == 1;
    };
    std::vector<std::string> names;
    while (std::ssize(names) < limit && rows.Next()) {
      if (std::ranges::all_of(tags, held)) names.emplace_back(rows.Text(1));
    }
    return names;
  });
}

Result<std::vector<EventAddress>> Tables::Find(std::string_view tag) const {
  return Guarded(file_, [&]() -> Result<std::vector<EventAddress>> {
    Rows rows = connection_.Select(
        "SELECT name, seq FROM tags INDEXED BY tags_across_sessions "
        "CROSS JOIN events USING (session, seq) CROSS JOIN sessions ON sessions.id = session "
        "WHERE tag = ? AND tag >= '@' AND tag < 'A' AND name IS NOT NULL ORDER BY position",
        tag);
    std::vector<EventAddress> found;
    while (rows.Next()) found.push_back({std::string(rows.Text(0)), rows.Integer(1)});
    return found;
  });
}

Status Tables::ScanTags(std::string_view session, const TagVisitor& visit) const {
  return Guarded(file_, [&]() -> Status {
    const SessionRow row = TRY(Lookup(session));
    Rows rows = connection_.Select("SELECT tag, seq FROM tags WHERE session = ?", row.id);
    while (rows.Next()) TRY(visit({std::string(rows.Text(0)), rows.Integer(1)}));
    return {};
  });
}

Result<Cursor> Tables::CursorHere() const {
  return Guarded(file_, [&]() -> Result<Cursor> {
    return Cat(connection_.Integer("SELECT seq FROM sqlite_sequence WHERE name = 'events'"));
  });
}

Result<std::vector<SessionChange>> Tables::ChangesSince(const Cursor& cursor) const {
  std::int64_t position = 0;
  std::from_chars(cursor.data(), cursor.data() + cursor.size(), position);
  return Guarded(file_, [&]() -> Result<std::vector<SessionChange>> {
    Rows rows = connection_.Select(
        "SELECT name, type, min(seq) FROM events NOT INDEXED CROSS JOIN sessions "
        "ON sessions.id = session WHERE position > ? AND name IS NOT NULL GROUP BY 1, 2",
        position);
    std::vector<SessionChange> changes;
    while (rows.Next()) {
      changes.push_back({std::string(rows.Text(0)), std::string(rows.Text(1)), rows.Integer(2)});
    }
    return changes;
  });
}

Status Tables::ScanTimes(const TimeVisitor& visit) const {
  return Guarded(file_, [&]() -> Status {
    Rows rows = connection_.Select(
        "SELECT name, time FROM events NOT INDEXED CROSS JOIN sessions ON sessions.id = session "
        "WHERE name IS NOT NULL ORDER BY position");
    while (rows.Next()) visit(rows.Text(0), rows.Integer(1));
    return {};
  });
}

Status Tables::Claim(std::string_view session) {
  claimed_.emplace(session);
  return {};
}

Status Tables::Upgrade() { return Migrate(connection_, file_, Migrations()); }

Status Tables::Create(std::string_view session) {
  return Guarded(file_, [&]() -> Status {
    TRY(RequireUnused(session));
    connection_.Run("INSERT INTO sessions (name, state) VALUES (?, 'open')", session);
    return {};
  });
}

void Tables::Insert(std::int64_t session, std::int64_t seq, std::int64_t time,
                    std::string_view type, std::string_view data, std::string_view hash) {
  connection_.Run(
      "INSERT INTO events (session, seq, time, type, data, hash) VALUES (?, ?, ?, ?, ?, ?)",
      session, seq, time, type, data, hash);
}

Result<std::int64_t> Tables::Append(std::string_view session, std::string_view type,
                                    std::string_view data) {
  return Guarded(file_, [&]() -> Result<std::int64_t> {
    const SessionRow row = TRY(LookupToChange(session));
    if (row.sealed) {
      return Fail(Code::kSessionLocked, "the session \"", session,
                  "\" was imported and is for reading only; make a new session to work in");
    }
    const Chain chain = TRY(Describe(session));
    const std::int64_t seq = chain.events;
    Insert(row.id, seq, now_, type, data, ChainHash(chain.head, seq, now_, type, data));
    return seq;
  });
}

Status Tables::Tag(std::string_view session, const TagRow& row) {
  return Guarded(file_, [&]() -> Status {
    const std::int64_t id = TRY(LookupToChange(session)).id;
    connection_.Run("INSERT OR IGNORE INTO tags VALUES (?, ?, ?)", id, row.tag, row.seq);
    return {};
  });
}

Status Tables::Untag(std::string_view session, const TagRow& row) {
  return Guarded(file_, [&]() -> Status {
    const std::int64_t id = TRY(LookupToChange(session)).id;
    connection_.Run("DELETE FROM tags WHERE session = ? AND tag = ? AND seq = ?", id, row.tag,
                    row.seq);
    return {};
  });
}

Result<StagedSession> Tables::Stage() {
  return Guarded(file_, [&]() -> Result<StagedSession> {
    connection_.Run("INSERT INTO sessions (state, holder) VALUES ('hidden', ?)", presence_.name());
    return StagedSession{connection_.Integer("SELECT last_insert_rowid()")};
  });
}

Status Tables::Copy(StagedSession staged, const Event& event) {
  return Guarded(file_, [&]() -> Status {
    Insert(static_cast<std::int64_t>(staged), event.seq, event.time, event.type, event.data,
           event.hash);
    return {};
  });
}

Status Tables::Publish(StagedSession staged, std::string_view session, bool sealed) {
  return Guarded(file_, [&]() -> Status {
    TRY(RequireUnused(session));
    const int published = connection_.Run(
        "UPDATE sessions SET name = ?, state = ?, holder = NULL WHERE id = ? AND holder = ?",
        session, std::string_view(sealed ? "sealed" : "open"), static_cast<std::int64_t>(staged),
        presence_.name());
    if (published == 1) return {};
    return Fail(Code::kStorage, "the copy of \"", session, "\" was purged meanwhile; try again");
  });
}

Status Tables::Discard(StagedSession staged) {
  return Guarded(file_, [&]() -> Status {
    connection_.Run("UPDATE sessions SET holder = NULL WHERE id = ?",
                    static_cast<std::int64_t>(staged));
    return {};
  });
}

Status Tables::Delete(std::string_view session) {
  return Guarded(file_, [&]() -> Status {
    if (session == kStoreChain) {
      return Fail(Code::kInvalidArguments, "the store's own chain cannot be deleted");
    }
    const SessionRow row = TRY(LookupToChange(session));
    looked_up_.clear();
    connection_.Run("UPDATE sessions SET name = NULL, state = 'hidden' WHERE id = ?", row.id);
    return {};
  });
}

}  // namespace paddock::sqlite
