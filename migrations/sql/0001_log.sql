-- One row for each chain. A `sealed` chain takes no more events. A `hidden` one is being
-- imported or deleted by the process named in `holder`, and no reader sees it.
CREATE TABLE sessions (
  id     INTEGER PRIMARY KEY AUTOINCREMENT,
  name   TEXT UNIQUE,
  state  TEXT NOT NULL CHECK (state IN ('open', 'sealed', 'hidden')),
  holder TEXT,
  CHECK ((state = 'hidden') = (name IS NULL))
) STRICT;

INSERT INTO sessions (name, state) VALUES ('$store', 'open');

-- `position` orders the commits of all chains.
CREATE TABLE events (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  session  INTEGER NOT NULL,
  seq      INTEGER NOT NULL,
  time     INTEGER NOT NULL,
  type     TEXT NOT NULL,
  data     TEXT NOT NULL,
  hash     TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX events_by_seq ON events (session, seq);
CREATE INDEX events_by_type ON events (session, type, seq);

-- An index that writers keep. It holds no fact that the events do not.
CREATE TABLE tags (
  session INTEGER NOT NULL,
  tag     TEXT NOT NULL,
  seq     INTEGER NOT NULL,
  PRIMARY KEY (session, tag, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_across_sessions ON tags (tag) WHERE tag >= '@' AND tag < 'A';

CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO secrets VALUES ('salt', lower(hex(randomblob(32))));

CREATE TRIGGER events_are_not_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- REPLACE skips delete triggers on a connection without recursive_triggers.
CREATE TRIGGER events_are_not_replaced BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE session = NEW.session AND seq >= NEW.seq)
  OR EXISTS (SELECT 1 FROM events WHERE position = NEW.position)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER events_go_only_with_their_session BEFORE DELETE ON events
WHEN (SELECT state FROM sessions WHERE id = OLD.session) IS NOT 'hidden'
BEGIN SELECT RAISE(ABORT, 'only a whole session can be deleted'); END;

CREATE VIEW audit_events (session, seq, time, type, data, hash) AS
SELECT name, seq, time, type, data, hash
FROM sessions JOIN events ON events.session = sessions.id
WHERE name IS NOT NULL;
