// What an engine tells whoever watches its process.
#pragma once

#include <optional>
#include <string>

#include <paddock/engine.h>

#include "engine/src/model/call_state.h"

namespace paddock {

// Where an engine's diagnostics go. Copyable and thread-safe.
class Diagnostics {
 public:
  explicit Diagnostics(const EngineOptions& options);

  void Emit(Diagnostic diagnostic) const;
  // The same, for the layers that know no session.
  LogSink AsLogSink() const;
  // Whether anyone wants to hear of each call's steps.
  bool traces() const { return traces_; }

 private:
  DiagnosticSink sink_;
  Severity level_;
  bool traces_;
};

// The step of `call` that `record` is about to log. Absent if it is not worth a line.
std::optional<Diagnostic> TraceOf(const std::string& session, const CallState& call,
                                  const Record& record);

}  // namespace paddock
