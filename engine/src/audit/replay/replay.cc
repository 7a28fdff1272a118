#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include <paddock/audit.h>

#include "engine/src/audit/base/history.h"
#include "engine/src/audit/replay/call_fold.h"
#include "engine/src/audit/replay/narrator.h"
#include "engine/src/sessions/describe.h"

namespace paddock {
namespace {

Sink<Event> Narrating(Narrator& narrator, const Sink<TimelineEntry>& sink) {
  return [&](const Event& event) {
    const std::optional<TimelineEntry> entry = narrator.Tell(event);
    return entry ? sink(*entry) : Status();
  };
}

}  // namespace

Audit::Audit(const Engine& engine, Progress progress)
    : core_(engine.core_), progress_(std::move(progress)) {}

Result<SessionInfo> Audit::Describe(const std::string& session,
                                    std::optional<std::int64_t> at) const {
  return core_->Read([&](const Snapshot& snapshot) -> Result<SessionInfo> {
    Result<SessionInfo> info = DescribeSession(*core_, snapshot, session, at);
    if (info || info.error().code != Code::kCorruptLog) return info;
    // A damaged session has no policy to show, but is the one that an auditor most needs to read.
    const std::int64_t seq = TRY(LastSeq(snapshot, session, at));
    const std::optional<Event> last = TRY(StoredSession(snapshot, session, seq).Last({}));
    return SessionInfo{.id = session,
                       .unstated = {"mode", "network", "approval", "gate"},
                       .events = seq + 1,
                       .head = last ? last->hash : ""};
  });
}

Result<Replay> Audit::Rebuild(const std::string& session, std::optional<std::int64_t> at) const {
  Replay replay;
  replay.session = TRY(Describe(session, at));
  at = replay.session.events - 1;
  CallFold fold = TRY(CallFold::Begin(*core_, session, at, [&](const CallStory& story) {
    replay.calls.push_back(story.record);
    return Status();
  }));
  TRY(ReadHistory(*core_, session, at, progress_, [&](const Event& e) { return fold.Add(e); }));
  TRY(fold.Finish());
  std::ranges::sort(replay.calls, {}, &CallRecord::seq);
  Verdict verdict = TRY(Verify({.session = session, .at = at}));
  replay.findings = std::move(verdict.findings);
  return replay;
}

Status Audit::Timeline(const std::string& session, std::optional<std::int64_t> at,
                       const Sink<TimelineEntry>& sink) const {
  Narrator narrator;
  return ReadHistory(*core_, session, at, progress_, Narrating(narrator, sink));
}

// Unlike a subscription, this notices that the session is gone, and returns the sink's error.
Status Audit::Follow(const std::string& session, const std::stop_token& stop,
                     const Sink<TimelineEntry>& sink) const {
  Narrator narrator;
  History history(*core_, session);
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
