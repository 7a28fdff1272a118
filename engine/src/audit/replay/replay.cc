#include "engine/src/audit/replay/replay.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/narrator.h"
#include "engine/src/runtime/history.h"

namespace paddock {
namespace {

Sink<Event> Narrating(Narrator& narrator, const Sink<TimelineEntry>& sink) {
  return [&](const Event& event) {
    const std::optional<TimelineEntry> entry = narrator.Tell(event);
    return entry ? sink(*entry) : Status();
  };
}

}  // namespace

Result<std::vector<CallRecord>> ReplayCalls(const Log& log, const std::string& session,
                                            std::int64_t last, const Progress& progress) {
  std::vector<CallRecord> calls;
  CallStories stories([&](const CallStory& story) {
    calls.push_back(story.record);
    return Status();
  });
  TRY(stories.Begin(log, session, last));
  TRY(ReadHistory(log, session, last, progress,
                  [&](const Event& event) { return stories.Add(event); }));
  TRY(stories.Finish());
  std::ranges::sort(calls, {}, &CallRecord::seq);
  return calls;
}

Status Narrate(const Log& log, const std::string& session, std::optional<std::int64_t> at,
               const Progress& progress, const Sink<TimelineEntry>& sink) {
  Narrator narrator;
  return ReadHistory(log, session, at, progress, Narrating(narrator, sink));
}

// Unlike a subscription, this notices that the session is gone, and returns the sink's error.
Status NarrateUntil(const Log& log, const std::string& session, const std::stop_token& stop,
                    const Sink<TimelineEntry>& sink) {
  Narrator narrator;
  History history(log, session);
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    TRY(history.Advance(kEndOfLog, Narrating(narrator, sink)));
    stopped.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
  }
  return {};
}

}  // namespace paddock
