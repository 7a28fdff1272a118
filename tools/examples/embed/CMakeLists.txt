cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

# A project that has already added Paddock's source has the target.
if(NOT TARGET paddock::engine)
  find_package(paddock 1.0 REQUIRED)
endif()

add_executable(embed embed.cc)
target_link_libraries(embed PRIVATE paddock::engine)
