paddock_test(audit paddock_engine_world SQLite::SQLite3)
