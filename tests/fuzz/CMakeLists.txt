# Each NAME_fuzz.cc here is one fuzz target, with its seeds in corpus/NAME. The ordinary tests
# always replay the seeds; PADDOCK_FUZZ also builds each target as a libFuzzer program.
option(PADDOCK_FUZZ "Build the libFuzzer programs; PADDOCK_SANITIZE=fuzzer-no-link implies it" OFF)

set(layers paddock_program paddock::engine paddock::approval paddock::sandbox)

# The program has its own TRY, so these cannot share a file with the library's private headers.
set_source_files_properties(command_line_fuzz.cc rpc_fuzz.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
paddock_test(fuzz ${layers})
target_compile_definitions(fuzz_test PRIVATE PADDOCK_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

if(PADDOCK_FUZZ OR PADDOCK_SANITIZE MATCHES fuzzer)
  file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cc)
  foreach(source IN LISTS targets)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source} libfuzzer/entry.cc)
    paddock_target_settings(${name})
    target_link_libraries(${name} PRIVATE ${layers} nlohmann_json::nlohmann_json)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
