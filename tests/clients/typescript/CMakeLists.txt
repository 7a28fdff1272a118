set(run ${paddock_SOURCE_DIR}/tools/clients/typescript/run $<TARGET_FILE:paddock>)
add_test(NAME typescript COMMAND ${run} test)
add_test(NAME typescript_browser COMMAND ${run} browser)
set_tests_properties(typescript typescript_browser PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
