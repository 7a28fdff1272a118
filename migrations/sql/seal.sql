-- No migration: `copy-log` runs this on a log that is moving to a server. It leaves the format
-- version alone, so that every release can still read the log, and none can write to it.
CREATE TRIGGER seal_events BEFORE INSERT ON events
BEGIN SELECT RAISE(ABORT, 'sealed by copy-log'); END;

CREATE TRIGGER seal_new_sessions BEFORE INSERT ON sessions
BEGIN SELECT RAISE(ABORT, 'sealed by copy-log'); END;

CREATE TRIGGER seal_sessions BEFORE UPDATE OF name, state ON sessions
BEGIN SELECT RAISE(ABORT, 'sealed by copy-log'); END;

CREATE TRIGGER seal_new_tags BEFORE INSERT ON tags
BEGIN SELECT RAISE(ABORT, 'sealed by copy-log'); END;

CREATE TRIGGER seal_tags BEFORE DELETE ON tags
BEGIN SELECT RAISE(ABORT, 'sealed by copy-log'); END;
