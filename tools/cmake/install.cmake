# `cmake --install` and `cpack`. No installed file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/paddock)
get_property(libraries GLOBAL PROPERTY PADDOCK_LIBRARIES)
# INCLUDES serves hosts whose CMake is older than file sets.
install(TARGETS ${libraries} EXPORT paddock-targets
        FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT paddock-targets NAMESPACE paddock:: DESTINATION ${package_dir})
write_basic_package_version_file(paddock-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tools/cmake/paddock-config.cmake ${PROJECT_BINARY_DIR}/paddock-config-version.cmake
        DESTINATION ${package_dir})
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

if(TARGET paddock)
  install(TARGETS paddock)
endif()

# The program writes its own completion scripts, so a cross build installs none.
function(paddock_install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completions/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/completions)
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:paddock>]] completion ${shell}
                                OUTPUT_FILE [[${script}]] COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

if(TARGET paddock AND NOT CMAKE_CROSSCOMPILING)
  paddock_install_completion(bash bash-completion/completions paddock)
  paddock_install_completion(zsh zsh/vendor-completions _paddock)
  paddock_install_completion(fish fish/vendor_completions.d paddock.fish)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Paddock project")
  set(CPACK_PACKAGE_DESCRIPTION "\
The paddock program, and the static libraries, headers and CMake package for
C++ hosts. Only such hosts need the recommended -dev packages.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, libssl3")  # The program loads libssl itself.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ripgrep, slirp4netns, libexpected-dev, libsqlite3-dev, \
libsqlitecpp-dev, libssl-dev, libzstd-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost-dev, libpq5")  # For paddock/asio.h, and PostgreSQL.
  include(CPack)
endif()
