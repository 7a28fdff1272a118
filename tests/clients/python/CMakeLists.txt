# Each suite builds the wheel around the program, and installs it outside the checkout.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_test(NAME python_client
         COMMAND Python3::Interpreter -B -m unittest test_client test_faults test_blocking test_wheel
                 test_credential_source
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME python_agents COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-sdk test_agents)
add_test(NAME python_types COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-sdk test_types)
set_tests_properties(python_client python_agents python_types PROPERTIES
  TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT PADDOCK=$<TARGET_FILE:paddock>)
