find_package(GTest REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(with_postgres Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/postgres/with_postgres.py)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(paddock_test_support STATIC ${support_sources})
paddock_target_settings(paddock_test_support)
target_link_libraries(paddock_test_support
  PUBLIC paddock::events GTest::gmock GTest::gmock_main nlohmann_json::nlohmann_json)

# The suites in which threads meet, for `tools/dev races`.
set(concurrent_suites asio base calls dispatch network runtime sessions store tenants)
add_custom_target(concurrent_tests)

# One program, `<name>_test`, from the *.cc files of the calling folder and the given libraries.
function(paddock_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  paddock_target_settings(${name}_test)
  target_compile_options(${name}_test PRIVATE -O0)  # Optimising tests triples their build time.
  target_link_libraries(${name}_test PRIVATE paddock_test_support ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  if(name IN_LIST concurrent_suites)
    add_dependencies(concurrent_tests ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS concurrent)
  endif()
endfunction()

# Runs a suite of the sandbox's once more, with its commands isolated.
function(paddock_test_isolated name)
  add_test(NAME ${name}_isolated COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name}_isolated PROPERTIES TIMEOUT 600 ENVIRONMENT PADDOCK_TEST_AS_TENANT=1)
endfunction()

# Runs a suite once more, with its logs in PostgreSQL. Further arguments go to the suite.
function(paddock_test_on_postgres name)
  add_test(NAME ${name}_on_postgres
           COMMAND ${with_postgres} $<TARGET_FILE:${name}_test> --gtest_brief=1 ${ARGN})
  set_tests_properties(${name}_on_postgres PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
