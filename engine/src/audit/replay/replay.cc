#include "engine/src/audit/replay/replay.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/narrator.h"
#include "engine/src/runtime/event_pager.h"

namespace paddock {
namespace {

Sink<Event> Narrating(Narrator& narrator, const Sink<TimelineEntry>& sink) {
  return [&](const Event& event) {
    const std::optional<TimelineEntry> entry = narrator.Tell(event);
    return entry ? sink(*entry) : Status();
  };
}

}  // namespace

Result<std::vector<CallRecord>> ReplayCalls(const Log& log, const Settings& settings,
                                            const std::string& session, std::int64_t last,
                                            const Progress& progress) {
  std::vector<CallRecord> calls;
  AuditDiffs diffs(log, settings, session, std::int64_t{8} << 20U);
  CallStories stories([&](const CallStory& story) {
    CallRecord& call = calls.emplace_back(story.record);
    if (story.history) call.changes = diffs.Describe(story.history->workspace, story.history->net);
    return Status();
  });
  TRY(stories.Begin(log, session, last));
  TRY(VisitEvents(log, session, last, progress,
                  [&](const Event& event) { return stories.Add(event); }));
  TRY(stories.Finish());
  std::ranges::sort(calls, {}, &CallRecord::seq);
  return calls;
}

Status Narrate(const Log& log, const Settings& settings, const std::string& session,
               std::optional<std::int64_t> at, const Progress& progress,
               const Sink<TimelineEntry>& sink) {
  AuditDiffs diffs(log, settings, session, kEndOfLog);
  Narrator narrator(&diffs);
  return VisitEvents(log, session, at, progress, Narrating(narrator, sink));
}

// Unlike a subscription, this notices that the session is gone, and returns the sink's error.
Status NarrateUntil(const Log& log, const Settings& settings, const std::string& session,
                    const std::stop_token& stop, const Sink<TimelineEntry>& sink) {
  AuditDiffs diffs(log, settings, session, kEndOfLog);
  Narrator narrator(&diffs);
  EventPager pager(log, session);
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    TRY(pager.Advance(kEndOfLog, Narrating(narrator, sink)));
    stopped.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
  }
  return {};
}

}  // namespace paddock
