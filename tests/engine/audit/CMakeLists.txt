paddock_test(audit paddock_engine_world SQLite::SQLite3)
paddock_test_on_postgres(audit)
