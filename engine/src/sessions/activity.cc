#include "engine/src/sessions/activity.h"

#include <algorithm>
#include <set>

#include "events/src/base/fail.h"

namespace paddock {

Result<LogActivity> DateSessions(const Snapshot& snapshot) {
  constexpr std::int64_t kDriftMs = 60'000;  // What a sound clock may be corrected by.
  LogActivity log;
  std::set<std::string, std::less<>> imports;
  const std::vector<std::string> sessions = TRY(snapshot.List());
  for (const std::string& session : sessions) {
    log.sessions[session] = {};
    const Chain chain = TRY(snapshot.Describe(session));
    if (chain.sealed) imports.insert(session);
  }

  const std::int64_t future = snapshot.Now() + kDriftMs;
  std::set<Activity*> undated;
  TRY(snapshot.ScanTimes([&](std::string_view session, std::int64_t time) {
    const bool imported = imports.contains(session);
    if (!imported && time > log.newest && time <= future) {
      log.newest = time;
      for (Activity* activity : undated) activity->latest = time;
      undated.clear();
    }
    const auto found = log.sessions.find(session);
    if (found == log.sessions.end()) return;  // The store's own chain.
    Activity& activity = found->second;
    activity.claimed = std::max(activity.claimed, time);
    activity.latest = imported ? activity.claimed : log.newest;
    if (!imported && time < log.newest - kDriftMs) {
      activity.latest.reset();
      undated.insert(&activity);
    }
  }));
  for (auto& [session, activity] : log.sessions) {
    if (activity.claimed > future) activity.latest.reset();
  }
  return log;
}

}  // namespace paddock
