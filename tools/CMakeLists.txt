add_subdirectory(paddock)
add_subdirectory(bench EXCLUDE_FROM_ALL)
