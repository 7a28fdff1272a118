paddock_library(approval)
target_link_libraries(paddock_approval
  PUBLIC paddock::events
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
