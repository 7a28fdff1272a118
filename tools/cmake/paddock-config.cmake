# Read by find_package(paddock). Link to paddock::engine.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(tl-expected)

# The libraries are static, so what they use privately is still needed to link a program.
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(SQLite3 3.37)
find_dependency(SQLiteCpp)
find_dependency(zstd)

include(${CMAKE_CURRENT_LIST_DIR}/paddock-targets.cmake)
