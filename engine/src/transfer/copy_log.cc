#include <paddock/copy_log.h>

#include "engine/src/model/call_state.h"
#include "engine/src/model/open_restore.h"
#include "engine/src/runtime/log.h"
#include "engine/src/runtime/machine.h"
#include "events/src/base/utf8.h"
#include "events/src/log/copy.h"
#include "events/src/log/open.h"

namespace paddock {
namespace {

// A run's engine could not log its end in a sealed log. One whose engine is dead moves along, and
// is closed on the server like any other orphan.
Status RequireNothingRunning(const Snapshot& snapshot) {
  constexpr std::int64_t kSessionsAtOnce = 1000;
  for (std::string after;;) {
    const std::vector<std::string> sessions = TRY(snapshot.List(after, kSessionsAtOnce));
    if (sessions.empty()) return {};
    for (const std::string& session : sessions) {
      const std::vector<RunAddress> runs = TRY(ListOpenRuns(SessionView(snapshot, session)));
      for (const RunAddress& run : runs) {
        if (!snapshot.IsPresent(run.engine)) continue;
        return Fail(Code::kSessionLocked, "nothing was moved, since the call \"",
                    FirstChars(run.call_id, 200), "\" or its job is running in the session ",
                    session, "; stop the engines, or wait until they are idle, and try again");
      }
      const bool restoring = TRY(IsBeingRestored(SessionView(snapshot, session)));
      if (restoring) {
        return Fail(Code::kSessionLocked, "nothing was moved, since the workspace of the session ",
                    session, " is being restored; wait for that, and try again");
      }
    }
    after = sessions.back();
  }
}

}  // namespace

Result<CopiedLog> CopyLog(const CopyLogOptions& options) {
  // As it closes, the store folds the seal from the write-ahead log into the file itself.
  std::shared_ptr<Store> store = TRY(OpenStore(options.home, {.create = false}));
  const Log log(std::move(store), Diagnostics(EngineOptions()));
  const std::string machine = TRY(NameThisMachine(options.machine));
  const Record copied = record::StoreCopied{machine, log.ActorFor(options.by)};
  const LogSize size = TRY(CopyLogToServer(options.home, options.to,
                                           {.may_seal = RequireNothingRunning,
                                            .last_type = std::string(TypeOf(copied)),
                                            .last_data = DataOf(copied),
                                            .progress = options.progress}));
  return CopiedLog{size.sessions, size.events};
}

}  // namespace paddock
