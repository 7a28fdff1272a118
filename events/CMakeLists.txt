paddock_library(events)
target_link_libraries(paddock_events
  PUBLIC tl::expected
  PRIVATE paddock::migrations SQLiteCpp OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(src/open.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
