find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

function(paddock_postgres_test name tests)
  add_test(NAME postgres_${name} COMMAND Python3::Interpreter -B -m unittest ${tests}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(postgres_${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "PADDOCK=$<TARGET_FILE:paddock>;PYTHONPATH=${paddock_SOURCE_DIR}/tests/e2e")
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
list(FILTER scripts EXCLUDE REGEX "/test_faults.py$")
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM module)
  string(REGEX REPLACE "^test_" "" name ${module})
  paddock_postgres_test(${name} ${module})
endforeach()

paddock_postgres_test(faults_direct test_faults.Direct)
paddock_postgres_test(faults_pooled test_faults.Pooled)
# Enough for the long form.
set_tests_properties(postgres_faults_direct postgres_faults_pooled PROPERTIES TIMEOUT 1800)
