if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Paddock's launcher exists only for Linux, so no command could run here.")
endif()

paddock_library(sandbox)
target_link_libraries(paddock_sandbox
  PUBLIC paddock::events
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Only the headers: libssl is loaded on first use.
target_include_directories(paddock_sandbox SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
# It sets a macro of Boost's.
set_source_files_properties(src/network/http_reader.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The launcher travels inside the library, so there is no file to install, find or replace.
add_subdirectory(launcher)
set(image ${CMAKE_CURRENT_BINARY_DIR}/embedded/launcher_image.cc)
add_custom_command(
  OUTPUT ${image}
  COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_FILE:paddock_launcher> -DOUTPUT=${image}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/launcher/embed.cmake
  DEPENDS paddock_launcher launcher/embed.cmake
  VERBATIM)
target_sources(paddock_sandbox PRIVATE ${image})
set_source_files_properties(${image} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
