// Failures that are no denial, but of which the sandbox is the likely cause.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

struct FailedCommand {
  std::string said;  // Its text, and then its output.
  SandboxFacts facts;
  fs::path workspace;
  fs::path scratch;
  fs::path home;
  std::vector<fs::path> hidden;  // Only those that exist.
  bool as_root = false;
};

// A note for each likely cause, with the way out. A pure function.
std::vector<std::string> LikelyCauses(const FailedCommand& command);

}  // namespace paddock
