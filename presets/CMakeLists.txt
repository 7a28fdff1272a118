paddock_library(presets)
target_link_libraries(paddock_presets
  PUBLIC paddock::sandbox paddock::approval
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
