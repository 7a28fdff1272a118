paddock_test(confinement paddock::sandbox)
paddock_test_isolated(confinement)

# Makes the system calls that no shell tool does. Static, so no library can stand in for them.
add_executable(confinement_probe probe/probe.cc)
paddock_compile_settings(confinement_probe)
target_link_options(confinement_probe PRIVATE -static)
target_link_libraries(confinement_probe PRIVATE Threads::Threads)
add_dependencies(confinement_test confinement_probe)
target_compile_definitions(confinement_test PRIVATE PROBE="$<TARGET_FILE:confinement_probe>")
