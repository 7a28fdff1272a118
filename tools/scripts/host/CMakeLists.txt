# A project that builds Paddock from source, for `tools/dev package`: with FetchContent from
# PADDOCK_URL if that is set, and otherwise from a copy in paddock/.
cmake_minimum_required(VERSION 3.25)
project(host VERSION 1 LANGUAGES CXX)
include(CTest)
include(FetchContent)

function(describe_settings result)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^(BUILD_|CPACK_|CMAKE_(BUILD_TYPE|CXX_|UNITY_|.*_DIRECTORY$))")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    string(APPEND text "${name}=${${name}}\n")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(PADDOCK_URL)
  FetchContent_Declare(paddock GIT_REPOSITORY ${PADDOCK_URL} GIT_TAG ${PADDOCK_COMMIT}
                       SOURCE_DIR ${CMAKE_SOURCE_DIR}/paddock
                       BINARY_DIR ${CMAKE_BINARY_DIR}/paddock)
  FetchContent_MakeAvailable(paddock)
else()
  add_subdirectory(paddock)
endif()
describe_settings(after)

if(NOT before STREQUAL after)
  message(FATAL_ERROR "Paddock changed its host's settings from\n${before}to\n${after}")
endif()
if(TARGET paddock OR TARGET paddock_test_support)
  message(FATAL_ERROR "Paddock added its program or its tests to its host")
endif()
add_subdirectory(paddock/tools/examples/embed embed)
