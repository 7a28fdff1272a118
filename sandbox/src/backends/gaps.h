// What a backend leaves unheld. Pure functions.
#pragma once

#include <string_view>
#include <vector>

#include <paddock/confinement.h>
#include <paddock/diagnostics.h>

#include "sandbox/launcher/protocol.h"

namespace paddock {

enum class Gap {
  kProtectedPaths,
  kHiddenPaths,
  kMetadata,
  kTruncate,
  kSignals,  // From here on, no file rule is affected.
  kUnixSockets,
  kTerminal,
  kIpc,
  kVisibleNames,
  kSharedPorts,
};

template <>
struct Names<Gap> {
  static constexpr std::string_view kKind = "gap";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"protected-paths", "hidden-paths", "metadata", "truncate", "signals", "unix-sockets",
       "terminal", "ipc", "visible-names", "shared-ports"});
};

// Sets the gaps and the enforcement of `facts`: `known`, and what follows from the plan and from
// the launcher::Asset values that the launcher got.
void SetGaps(SandboxFacts& facts, std::vector<Gap> known, const launcher::Plan& plan, int assets);

// For a person: what a command could do, and how to stop that.
Check ExplainGap(Gap gap);

}  // namespace paddock
