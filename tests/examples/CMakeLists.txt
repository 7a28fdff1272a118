# Against the build tree. `tools/dev package` runs both against an installed Paddock.

add_subdirectory(${paddock_SOURCE_DIR}/tools/examples/embed embed)
paddock_target_settings(embed)
add_test(NAME example_embed COMMAND embed)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME example_chat COMMAND Python3::Interpreter -B -m unittest test_chat
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(example_embed example_chat PROPERTIES
  TIMEOUT 600 ENVIRONMENT PADDOCK=$<TARGET_FILE:paddock>)
