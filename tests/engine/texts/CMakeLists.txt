paddock_test(texts paddock_engine_world)
target_compile_definitions(texts_test PRIVATE SNAPSHOTS="${CMAKE_CURRENT_SOURCE_DIR}")
