# What a person who builds Paddock can choose. Inside another project only the library is built,
# and none of that project's settings change.

option(PADDOCK_BUILD_PROGRAM "Build the paddock program" ${PROJECT_IS_TOP_LEVEL})
option(PADDOCK_INSTALL "Make the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(PADDOCK_WERROR "Treat compiler warnings as errors" OFF)
set(PADDOCK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

set(PADDOCK_BUILD_TESTS OFF)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  set(PADDOCK_BUILD_TESTS ${BUILD_TESTING})
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endif()

# Most of a file's compile time goes on the libraries' headers, so files are compiled in batches.
# A Debug build is for editing, where one file at a time rebuilds sooner.
if(NOT DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()
