// An engine's diagnostics with their session and call, and a sink that prints them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <paddock/diagnostics.h>
#include <paddock/result.h>

namespace paddock {

// It holds none of a call's arguments or output, and secrets in its message are masked. What does
// not apply is empty.
struct Diagnostic {
  Severity severity = Severity::kInfo;
  std::string message;
  std::string session;
  std::string call_id;
  std::string traceparent;  // That of the call.
};

// Called from any thread, possibly from several at once; must not throw.
using DiagnosticSink = std::function<void(const Diagnostic&)>;

enum class DiagnosticFormat { kText, kJson };

// Writes each to stderr as one line, through a logger of spdlog's that is registered nowhere.
DiagnosticSink StderrDiagnostics(DiagnosticFormat format = DiagnosticFormat::kText);

template <>
struct Names<Severity> {
  static constexpr std::string_view kKind = "level";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"debug", "info", "warning", "error"});
};

template <>
struct Names<DiagnosticFormat> {
  static constexpr std::string_view kKind = "format";
  static constexpr auto kValues = std::to_array<std::string_view>({"text", "json"});
};

}  // namespace paddock
