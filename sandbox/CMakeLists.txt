paddock_library(sandbox)
target_link_libraries(paddock_sandbox
  PUBLIC paddock::events
  PRIVATE Threads::Threads
          $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
