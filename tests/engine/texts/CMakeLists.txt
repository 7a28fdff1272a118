paddock_test(texts paddock_engine_world)
paddock_test_on_postgres(texts)
target_compile_definitions(texts_test PRIVATE SNAPSHOTS="${CMAKE_CURRENT_SOURCE_DIR}")
