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

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Paddock project")
  set(CPACK_PACKAGE_DESCRIPTION "\
The paddock program, and the static libraries, headers and CMake package for
C++ hosts. Only such hosts need the recommended -dev packages.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS bubblewrap)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ripgrep, slirp4netns, libexpected-dev, libsqlite3-dev, \
libsqlitecpp-dev, libssl-dev, libzstd-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libboost-dev)  # For paddock/asio.h.
  include(CPack)
endif()
