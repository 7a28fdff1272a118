#include <array>
#include <memory>

#include <paddock/diagnostic_log.h>
#include <paddock/text.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "events/src/base/codec.h"

namespace paddock {
namespace {

JsonMembers NamedIn(const Diagnostic& diagnostic) {
  JsonMembers subjects = {{"session", diagnostic.session},
                          {"call_id", diagnostic.call_id},
                          {"traceparent", diagnostic.traceparent}};
  std::erase_if(subjects, [](const auto& subject) { return subject.second.empty(); });
  return subjects;
}

std::string DiagnosticText(const Diagnostic& diagnostic) {
  std::string text = diagnostic.message;
  for (const auto& [name, value] : NamedIn(diagnostic))
    text += Cat(' ', name, '=', Contains(value, ' ') ? Quoted(value) : value);
  return Printable(text);
}

// The members that follow the time and the level.
std::string DiagnosticMembers(const Diagnostic& diagnostic) {
  std::string json = Cat(R"("message":)", Quoted(diagnostic.message));
  for (const auto& [name, value] : NamedIn(diagnostic))
    json += Cat(",\"", name, "\":", Quoted(value));
  return json;
}

}  // namespace

DiagnosticSink StderrDiagnostics(DiagnosticFormat format) {
  // A logger is made for each line, which is cheap beside a call, and costs a start nothing.
  return [json = format == DiagnosticFormat::kJson](const Diagnostic& diagnostic) {
    constexpr auto kLevels = std::to_array(
        {spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err});
    spdlog::logger logger("paddock", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger.set_level(spdlog::level::debug);
    logger.set_pattern(json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                            : "%Y-%m-%dT%H:%M:%S.%eZ %n %l: %v",
                       spdlog::pattern_time_type::utc);
    const std::string line = json ? DiagnosticMembers(diagnostic) : DiagnosticText(diagnostic);
    logger.log(kLevels.at(static_cast<size_t>(diagnostic.severity)), spdlog::string_view_t(line));
  };
}

}  // namespace paddock
