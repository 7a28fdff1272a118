// For whoever watches the process that hosts Paddock. None of this is part of a session's log.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace paddock {

enum class Severity { kDebug, kInfo, kWarning, kError };

// Receives diagnostics. Called from any thread, possibly from several at once; must not throw.
using LogSink = std::function<void(Severity, std::string_view message)>;

// One thing that was examined on this machine.
struct Check {
  std::string name;
  bool ok = false;
  std::string detail;  // What was found.
  std::string remedy;  // What to do about it, when not ok.
};

}  // namespace paddock
