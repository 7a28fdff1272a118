#include "tools/paddock/cli/polling.h"

#include <optional>

#include "tools/paddock/base/waiting.h"

namespace paddock::cli {

Result<int> PollUntilStopped(const Invocation& invocation, std::chrono::milliseconds interval,
                             const std::function<Status(const Engine&, bool first)>& look) {
  StopDescriptor();  // From here on a signal ends the loop.
  std::optional<Engine> engine;
  bool has_log = false;
  do {
    const bool first = !engine;
    // An engine that has found no log never will, so it is opened again until there is a session.
    if (!has_log) {
      engine = TRY(invocation.Open(OpenMode::kReadOnly));
      const std::vector<SessionInfo> some = TRY(engine->ListSessions({.limit = 1}));
      has_log = !some.empty();
    }
    TRY(look(*engine, first));
  } while (!AwaitEndOfOutput(static_cast<int>(interval.count())));
  return 0;
}

}  // namespace paddock::cli
