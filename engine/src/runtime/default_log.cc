#include "engine/src/runtime/default_log.h"

#include <memory>

#include <paddock/text.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace paddock {

LogSink StderrLog() {
  // Warnings are rare, so a logger is made for each and costs an engine's start nothing.
  return [](Severity severity, std::string_view message) {
    if (severity < Severity::kWarning) return;
    spdlog::logger logger("paddock", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    const std::string line = Printable(message);
    logger.log(severity == Severity::kError ? spdlog::level::err : spdlog::level::warn,
               spdlog::string_view_t(line));
  };
}

}  // namespace paddock
