cmake_minimum_required(VERSION 3.25)
project(paddock VERSION 1.1.0 LANGUAGES CXX
        DESCRIPTION "Logged, confined and auditable sessions for models that run commands")

include(tools/cmake/options.cmake)
include(tools/cmake/dependencies.cmake)
include(tools/cmake/targets.cmake)

# Each layer depends only on the ones listed before it.
add_subdirectory(migrations)
add_subdirectory(events)
add_subdirectory(sandbox)
add_subdirectory(approval)
add_subdirectory(presets)
add_subdirectory(engine)
if(PADDOCK_BUILD_PROGRAM)
  add_subdirectory(tools)
endif()

if(PADDOCK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PADDOCK_INSTALL)
  include(tools/cmake/install.cmake)
endif()
