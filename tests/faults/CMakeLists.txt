paddock_test(faults paddock_engine_world SQLite::SQLite3)
target_compile_definitions(faults_test PRIVATE FORMATS="${CMAKE_CURRENT_SOURCE_DIR}/formats")
paddock_test_on_postgres(faults --gtest_filter=*/Model.*)
