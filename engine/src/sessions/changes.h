// Reading a session's history back.
#pragma once

#include <string>

#include "engine/src/history/recorder.h"

namespace paddock {

struct HistoryServices {
  Log& log;
  const Settings& settings;
  const Recorder& recorder;
};

// The policy of a session whose history may be used here.
[[nodiscard]] Result<SessionPolicy> PolicyForHistory(const Settings& settings,
                                                     const SessionView& log);

// Session::Changes.
[[nodiscard]] Result<WorkspaceChanges> ListChanges(const HistoryServices& services,
                                                   const std::string& session,
                                                   const ChangesOptions& query);

}  // namespace paddock
