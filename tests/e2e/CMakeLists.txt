find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM module)
  string(REGEX REPLACE "^test_" "e2e_" name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 ENVIRONMENT PADDOCK=$<TARGET_FILE:paddock>)
endforeach()

if(PADDOCK_STATIC_PROGRAM AND NOT PADDOCK_SANITIZE)
  add_test(NAME e2e_linking
           COMMAND Python3::Interpreter check_linking.py ${CMAKE_READELF} $<TARGET_FILE:paddock>
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
