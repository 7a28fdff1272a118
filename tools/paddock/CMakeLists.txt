# Everything but main, so that the fuzz targets can reach the parsers.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS */*.cc)
add_library(paddock_program STATIC ${sources})
paddock_target_settings(paddock_program)
target_link_libraries(paddock_program
  PUBLIC paddock::engine PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_executable(paddock main.cc)
paddock_target_settings(paddock)
set_target_properties(paddock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${paddock_BINARY_DIR})
target_link_libraries(paddock PRIVATE paddock_program)

# Loading shared libraries would take longer than everything else that `paddock run` does.
option(PADDOCK_STATIC_PROGRAM "Link the paddock program to static libraries where they exist" ON)
if(PADDOCK_STATIC_PROGRAM AND NOT PADDOCK_SANITIZE AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The archives come after their users and before the shared libraries that those name, which
  # --as-needed then drops.
  target_link_libraries(paddock PRIVATE
    paddock::engine paddock::presets paddock::sandbox paddock::approval paddock::events SQLiteCpp)
  find_library(PADDOCK_ZLIB z)  # Debian 13's libcrypto.a needs it, and Debian 12's does not.
  foreach(shared IN ITEMS ${SQLite3_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY} ${PADDOCK_ZLIB})
    cmake_path(REPLACE_EXTENSION shared .a OUTPUT_VARIABLE archive)
    if(EXISTS ${archive})
      target_link_libraries(paddock PRIVATE ${archive})
    endif()
  endforeach()
  target_link_options(paddock PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
endif()
