paddock_test(store paddock::events paddock::migrations SQLiteCpp)
paddock_test_on_postgres(store --gtest_filter=AnyLog.*:ServerLog.*)
add_test(NAME store_through_pooler COMMAND ${with_postgres} --pooled $<TARGET_FILE:store_test>
                                           --gtest_brief=1 --gtest_filter=AnyLog.*:ServerLog.*)
set_tests_properties(store_through_pooler PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
