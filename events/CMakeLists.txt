paddock_library(events)
target_link_libraries(paddock_events
  PUBLIC tl::expected
  PRIVATE paddock::migrations SQLiteCpp OpenSSL::Crypto Threads::Threads
          $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(src/sqlite/open.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
