#include "engine/src/audit/replay/search.h"

#include <algorithm>
#include <unordered_set>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/path_query.h"
#include "engine/src/runtime/event_pager.h"
#include "events/src/base/crypto.h"

namespace paddock {
namespace {

class CallSearch {
 public:
  CallSearch(const Log& log, const CallFilter& filter, const Sink<CallRecord>& sink)
      : log_(log), filter_(filter), sink_(sink) {
    if (filter.path) path_.emplace(*filter.path);
  }

  // How many events of the session are to be searched: none, if no call of it can match.
  Result<std::int64_t> Extent(const Snapshot& snapshot, const std::string& session) const {
    const SessionView log(snapshot, session);
    if (!filter_.labels.empty()) {
      const Result<SessionPolicy> origin = LoadHeaderAndLock(log);
      if (!origin && origin.error().code != Code::kCorruptLog) TRY(origin);
      if (!origin || !std::ranges::includes(origin->header.value.labels, filter_.labels)) return 0;
    }
    // A clock can be wrong for one call, so no event's time says anything of another's.
    bool any_in_period = false;
    TRY(log.Scan({.type = record::ToolCall::kType, .newest_first = true}, [&](const Event& call) {
      any_in_period = InPeriod(call.time);
      return !any_in_period;
    }));
    const Chain chain = TRY(snapshot.Describe(session));
    return any_in_period ? chain.events : 0;
  }

  Status Search(const std::string& session, std::int64_t last, ProgressMeter& meter) {
    Status delivered;
    CallStories stories([&](const CallStory& story) {
      return delivered = IsNew(story) && Matches(story.record) ? Deliver(story) : Status();
    });
    const Status read = [&]() -> Status {
      TRY(stories.Begin(log_, session, last));
      TRY(EventPager(log_, session).Advance(last, [&](const Event& event) {
        meter.Advance();
        return stories.Add(event);
      }));
      return stories.Finish();
    }();
    const bool deleted_meanwhile = delivered && !read && read.error().code == Code::kNotFound;
    return deleted_meanwhile ? Status() : read;
  }

 private:
  // A fork is listed after its source, so its copy of a call counts only if the source is gone.
  bool IsNew(const CallStory& story) {
    return seen_.insert(Fingerprint(story.hash)).second || !story.record.inherited;
  }

  bool InPeriod(std::int64_t time) const {
    return time >= filter_.since && (!filter_.until || time < *filter_.until);
  }

  // By all but the path.
  bool Matches(const CallRecord& call) const {
    const auto answered = [&](const Ask& ask) {
      return ask.by == filter_.approver && ask.outcome &&
             (Allows(*ask.outcome) || ask.outcome == Outcome::kRejected);
    };
    return InPeriod(call.time) && (!filter_.denied || call.denied) &&
           (!filter_.widened || call.widened) &&
           (!filter_.approver || std::ranges::any_of(call.approvals, answered));
  }

  Status Deliver(const CallStory& story) const {
    if (!path_ || path_->Touched(story)) return sink_(story.record);
    if (!path_->MayHaveTouched(story)) return {};
    CallRecord call = story.record;
    call.uncertain = true;
    return sink_(call);
  }

  const Log& log_;
  const CallFilter& filter_;
  const Sink<CallRecord>& sink_;
  std::optional<PathQuery> path_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace

Status SearchCalls(const Log& log, const CallFilter& filter, const Progress& progress,
                   const Sink<CallRecord>& sink) {
  CallSearch search(log, filter, sink);
  ProgressMeter meter(progress);
  std::vector<std::pair<std::string, std::int64_t>> extents;
  TRY(log.Read([&](const Snapshot& snapshot) -> Status {
    std::vector<std::string> sessions = TRY(snapshot.List());
    for (std::string& session : sessions) {
      const std::int64_t events = TRY(search.Extent(snapshot, session));
      meter.Expect(events);
      if (events > 0) extents.emplace_back(std::move(session), events);
    }
    return {};
  }));
  for (const auto& [session, events] : extents) TRY(search.Search(session, events - 1, meter));
  return {};
}

}  // namespace paddock
