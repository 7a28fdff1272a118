// What a command's output says of the sandbox's part in how it went. These are pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <paddock/call.h>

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

// A note for each likely cause of a failure, other than a denial, with the way out.
std::vector<std::string> LikelyCauses(const FailedCommand& command);

// The denials that the output complains of. Among those of files, and again among those of hosts,
// they are the ones that it names, or else all if it has the words of such a refusal.
std::vector<Denial> Complaints(const CallResult& result);

// Whether a watched command met denials and spoke only of other things, as when a test fails in a
// program that also tried to write a cache.
bool DenialsSeemIncidental(const CallResult& result);

// The hosts that Go's resolver says it could not look up. It sends its queries with write(), which
// the witness does not see, so the denial names only the name server.
std::vector<std::string> FailedLookups(const CallResult& result);

}  // namespace paddock
