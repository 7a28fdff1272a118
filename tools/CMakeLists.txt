add_subdirectory(paddock)

if(PADDOCK_BUILD_BENCH)
  add_subdirectory(bench)
endif()
