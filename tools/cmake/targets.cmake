# The settings that Paddock's targets share.

# The language level and warnings. Private headers are included by their path from the root.
function(paddock_compile_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE ${paddock_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor -Wimplicit-fallthrough
    -Wno-missing-field-initializers  # Designated initializers leave fields at their defaults.
    -fstack-protector-strong -ffunction-sections -fdata-sections
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>  # Both misfire in g++ 12.
    $<$<BOOL:${PADDOCK_WERROR}>:-Werror>)
endfunction()

# The above, with the sanitizers if any were asked for.
function(paddock_target_settings target)
  paddock_compile_settings(${target})
  if(PADDOCK_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${PADDOCK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    if(PADDOCK_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      target_compile_options(${target} PRIVATE -Wno-tsan)  # It cannot follow Asio's fences.
    endif()
    target_link_options(${target} PUBLIC -fsanitize=${PADDOCK_SANITIZE})
  endif()
endfunction()

# One layer, `paddock::<name>`: everything under src/, with include/ as its public headers.
function(paddock_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
  add_library(paddock_${name} STATIC ${sources} ${ARGN})
  add_library(paddock::${name} ALIAS paddock_${name})
  set_target_properties(paddock_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY PADDOCK_LIBRARIES paddock_${name})
  paddock_target_settings(paddock_${name})
  file(GLOB headers CONFIGURE_DEPENDS include/paddock/*.h)
  if(headers)
    target_sources(paddock_${name} PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
  endif()
endfunction()

# Compiles `file` into `target` as `std::string_view paddock::embedded::<name>()`.
# `file` may be a generator expression; then name the target that makes it after it.
function(paddock_embed target name file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${output}
            -P ${paddock_SOURCE_DIR}/tools/cmake/embed.cmake
    DEPENDS ${file} ${ARGN} ${paddock_SOURCE_DIR}/tools/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
