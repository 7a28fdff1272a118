#include "engine/src/runtime/diagnostics.h"

#include "events/src/mask/mask.h"

namespace paddock {
namespace {

std::string TracedEnd(std::string_view what, const CallResult& result) {
  std::string words = Cat(what, " ended as ", result.status);
  if (result.code) words += Cat(" with ", *result.code);
  if (result.exit_code.value_or(0) != 0) words += Cat(" with exit code ", *result.exit_code);
  return Cat(words, " after ", result.duration_ms, " ms",
             MetDenial(result) ? ", and met a denial" : "");
}

}  // namespace

Diagnostics::Diagnostics(const EngineOptions& options)
    : sink_(options.diagnostics),
      level_(options.diagnostics_level),
      traces_(level_ <= Severity::kInfo) {
  if (sink_) return;
  sink_ = StderrDiagnostics();
  if (!options.log) return;
  // It is told everything, and chooses for itself.
  level_ = Severity::kDebug;
  sink_ = [log = options.log](const Diagnostic& one) { log(one.severity, one.message); };
}

void Diagnostics::Emit(Diagnostic diagnostic) const {
  if (diagnostic.severity < level_) return;
  diagnostic.message = MaskText(diagnostic.message);
  sink_(diagnostic);
}

LogSink Diagnostics::AsLogSink() const {
  return [self = *this](Severity severity, std::string_view message) {
    self.Emit({severity, std::string(message)});
  };
}

std::optional<Diagnostic> TraceOf(const std::string& session, const CallState& call,
                                  const Record& record) {
  using enum Severity;
  const record::ToolCall* sent = std::get_if<record::ToolCall>(&record);
  if (sent == nullptr && call.call) sent = &call.call->value;
  if (sent == nullptr) return std::nullopt;
  const std::string what = Cat("the ", sent->tool, " call");
  const auto line = [&](Severity severity, const auto&... words) -> std::optional<Diagnostic> {
    return Diagnostic{severity, Cat(words...), session, call.id, sent->traceparent};
  };
  const auto trace = Overloaded{
      [&](const record::ToolCall&) { return line(kDebug, what, " was received"); },
      [&](const record::ApprovalAsked& asked) {
        return line(kInfo, what, " made the ask ", asked.ask.id);
      },
      [&](const record::ToolStart& start) {
        return line(kInfo, what, " started under ", start.confinement.mode, ", with the network ",
                    start.confinement.network);
      },
      [&](const record::ToolResult& end) {
        return line(kInfo, TracedEnd(what, end.report.result));
      },
      [&](const record::JobStart& job) { return line(kInfo, "the job ", job.job_id, " started"); },
      [&](const record::JobEnd& end) {
        const CallResult& result = end.report.result;
        return line(kInfo, TracedEnd("the job " + result.job_id.value_or(""), result));
      },
      [&](const record::HookResult& end) {
        return line(end.status == CallStatus::kOk ? kDebug : kInfo, "a hook ", end.when, ' ', what,
                    " ended as ", end.status);
      },
      [](const auto&) -> std::optional<Diagnostic> { return std::nullopt; },
  };
  return std::visit(trace, record);
}

}  // namespace paddock
