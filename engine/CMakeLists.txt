paddock_library(engine)
target_compile_definitions(paddock_engine PRIVATE PADDOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(paddock_engine
  PUBLIC paddock::presets
  PRIVATE Threads::Threads zstd::libzstd_static
          $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Used from their headers alone: every shared library adds to the start of every `paddock run`.
target_include_directories(paddock_engine SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(paddock_engine PRIVATE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)

include(src/audit/assets.cmake)
