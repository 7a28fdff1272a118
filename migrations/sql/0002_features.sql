-- From this version on, a session may require features. Release 1.0 would ignore them, and looks
-- at the version only when it opens the log. It lacks this function, so its next write fails.
CREATE TRIGGER events_come_from_a_newer_release BEFORE INSERT ON events
WHEN NOT upgrade_paddock_to_write_to_this_log()
BEGIN SELECT RAISE(ABORT, 'upgrade Paddock to write to this log'); END;
