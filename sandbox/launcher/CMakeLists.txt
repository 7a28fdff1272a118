# The launcher is static, so that it starts quickly and no loader variable or library can touch it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(paddock_launcher ${sources} ../src/network/session_ports.cc
               ../src/policy/git_changes.cc ../src/policy/git_config.cc ../src/policy/no_links.cc)
paddock_compile_settings(paddock_launcher)
target_include_directories(paddock_launcher PRIVATE ../include ../../events/include)
target_compile_options(paddock_launcher PRIVATE -fno-sanitize=all -fno-rtti)
target_link_options(paddock_launcher PRIVATE -fno-sanitize=all -static -s -Wl,--gc-sections)
target_link_libraries(paddock_launcher PRIVATE Threads::Threads tl::expected)
