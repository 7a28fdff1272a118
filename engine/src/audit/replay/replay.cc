#include "engine/src/audit/replay/replay.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/messages.h"
#include "engine/src/audit/replay/narrator.h"
#include "engine/src/audit/replay/outcome.h"
#include "engine/src/runtime/event_pager.h"
#include "events/src/base/fields.h"

namespace paddock {
namespace {

Sink<Event> Narrating(Narrator& narrator, const Sink<TimelineEntry>& sink) {
  return [&](const Event& event) {
    const std::optional<TimelineEntry> entry = narrator.Tell(event);
    return entry ? sink(*entry) : Status();
  };
}

// No event says what came of a call that has no end, so each gets an entry after `last`.
Status NarrateUnended(const Log& log, const std::string& session, const Narrator& narrator,
                      const Event& last, const Sink<TimelineEntry>& sink) {
  const std::set<std::int64_t> unended = narrator.Unended();
  if (unended.empty()) return {};
  CallStories stories([&](const CallStory& story) -> Status {
    const CallRecord& call = story.record;
    if (!unended.contains(call.seq)) return {};
    return sink({.seq = last.seq,
                 .time = last.time,
                 .tone = TimelineEntry::Tone::kCall,
                 .what = "outcome",
                 .text = Cat('#', call.seq, ' ', call.outcome, ": ", OutcomeInWords(call.outcome)),
                 .call = call.seq});
  });
  TRY(stories.Begin(log, session, last.seq));
  TRY(VisitEvents(log, session, last.seq, {},
                  [&](const Event& event) { return stories.Add(event); }));
  return stories.Finish();
}

}  // namespace

Status ReplayEvents(const Log& log, const Settings& settings, const Progress& progress,
                    Replay& replay) {
  const std::string& session = replay.session.id;
  const std::int64_t last = replay.session.events - 1;
  AuditDiffs diffs(log, settings, session, std::int64_t{8} << 20U);
  CallStories stories([&](const CallStory& story) {
    CallRecord& call = replay.calls.emplace_back(story.record);
    if (story.history) call.changes = diffs.Describe(story.history->workspace, story.history->net);
    return Status();
  });
  TRY(stories.Begin(log, session, last));
  replay.later_events = stories.later_events();
  TRY(VisitEvents(log, session, last, progress, [&](const Event& event) {
    if (std::optional<ChatMessage> message = MessageIn(event)) {
      message->turn = stories.turn();
      replay.messages.push_back(*std::move(message));
    }
    return stories.Add(event);
  }));
  TRY(stories.Finish());
  std::ranges::sort(replay.calls, {}, &CallRecord::seq);
  return {};
}

void LinkToCalls(const Log& log, const std::string& session, std::vector<Finding>& findings) {
  std::multimap<std::int64_t, Finding*> by_seq;
  for (Finding& finding : findings) {
    if (finding.session == session && finding.seq) by_seq.emplace(*finding.seq, &finding);
  }
  if (by_seq.empty()) return;
  std::map<std::string, std::int64_t> sent;
  Fields data;  // And no record, so that an event which is not what its type calls for counts too.
  const auto link = [&](const Event& event) {
    if (event.type == record::SessionForked::kType) sent.clear();
    data.Read(event.data);
    const std::string call_id = data.Text("call_id");
    if (event.type == record::ToolCall::kType) sent[call_id] = event.seq;
    const auto call = call_id.empty() ? sent.end() : sent.find(call_id);
    if (call == sent.end()) return Status();
    for (auto [one, end] = by_seq.equal_range(event.seq); one != end; ++one)
      one->second->call = call->second;
    return Status();
  };
  // What cannot be read is among the findings already.
  static_cast<void>(EventPager(log, session).Advance(by_seq.rbegin()->first, link));
}

Status Narrate(const Log& log, const Settings& settings, const std::string& session,
               std::optional<std::int64_t> at, const Progress& progress,
               const Sink<TimelineEntry>& sink) {
  AuditDiffs diffs(log, settings, session, kEndOfLog);
  Narrator narrator(&diffs);
  const Sink<Event> narrate = Narrating(narrator, sink);
  Event last;
  TRY(VisitEvents(log, session, at, progress, [&](const Event& event) {
    last.seq = event.seq;
    last.time = event.time;
    return narrate(event);
  }));
  return NarrateUnended(log, session, narrator, last, sink);
}

// Unlike a subscription, this notices that the session is gone, and returns the sink's error.
Status NarrateUntil(const Log& log, const Settings& settings, const std::string& session,
                    const std::stop_token& stop, const Sink<TimelineEntry>& sink) {
  AuditDiffs diffs(log, settings, session, kEndOfLog);
  Narrator narrator(&diffs);
  Status delivered;
  const Sink<TimelineEntry> deliver = [&](const TimelineEntry& entry) {
    return delivered = sink(entry);
  };
  EventPager pager(log, session);
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  bool store_down = false;
  while (!stop.stop_requested()) {
    const Status read = pager.Advance(kEndOfLog, Narrating(narrator, deliver));
    if (!read && (!delivered || read.error().code != Code::kStorage || log.lost())) return read;
    if (!read && !store_down)
      log.Warn(Severity::kWarning, Cat("waiting for the log: ", read.error().message));
    store_down = !read;
    stopped.wait_for(lock, stop, std::chrono::milliseconds(store_down ? 500 : 100),
                     [] { return false; });
  }
  return {};
}

}  // namespace paddock
