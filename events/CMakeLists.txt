paddock_library(events)
target_link_libraries(paddock_events
  PUBLIC tl::expected
  PRIVATE paddock::migrations SQLiteCpp OpenSSL::Crypto Threads::Threads
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
