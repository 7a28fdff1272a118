# What a person who builds Paddock can choose.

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

option(PADDOCK_WERROR "Treat compiler warnings as errors" OFF)
set(PADDOCK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
