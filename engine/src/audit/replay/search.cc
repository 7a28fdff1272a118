#include "engine/src/audit/replay/search.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_set>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/host_query.h"
#include "engine/src/audit/replay/path_query.h"
#include "engine/src/audit/what_if/what_if.h"
#include "engine/src/runtime/event_pager.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// Each session that has calls to search, with its number of events.
using SearchExtents = std::vector<std::pair<std::string, std::int64_t>>;

class CallSearch {
 public:
  CallSearch(const Log& log, const CallFilter& filter, const Progress& progress,
             const Sink<CallRecord>& sink)
      : log_(log), filter_(filter), meter_(progress), sink_(sink) {}

  Status Run(const PresetTable& presets) {
    if (left_ < 1) return Fail(Code::kInvalidArguments, "`limit` counts from 1");
    if (filter_.path) path_.emplace(*filter_.path);
    if (filter_.host) host_.emplace(TRY(ParseHostPattern(*filter_.host)));
    if (filter_.against) against_ = TRY(FindPreset(presets, *filter_.against)).policy;
    const std::vector<std::string> sessions = TRY(Sessions());
    std::span rest(sessions);
    if (filter_.after) {
      const auto first = std::ranges::find(sessions, filter_.after->session);
      if (first == sessions.end()) {
        return Fail(Code::kNotFound, "`after` names the session \"",
                    FirstChars(filter_.after->session, 200),
                    "\", which is deleted or is not searched; go on from an earlier row");
      }
      passed_over_ = {sessions.begin(), first};
      rest = {first, sessions.end()};
    }
    // A page is likely to end long before the sessions do.
    const size_t at_once = filter_.limit ? 256 : rest.size();
    while (!rest.empty() && left_ > 0) {
      const auto batch = rest.first(std::min(at_once, rest.size()));
      rest = rest.subspan(batch.size());
      const SearchExtents extents = TRY(Extents(batch));
      for (const auto& [session, events] : extents) meter_.Expect(events);
      for (const auto& [session, events] : extents) {
        if (left_ > 0) TRY(Search(session, events - 1));
      }
    }
    return {};
  }

 private:
  Result<std::vector<std::string>> Sessions() const {
    if (filter_.session == kStoreChain)
      return Fail(Code::kNotFound, kStoreChain, " is not a session");
    return log_.Read([&](const Snapshot& snapshot) -> Result<std::vector<std::string>> {
      if (!filter_.session) return snapshot.List();
      TRY(snapshot.Describe(*filter_.session));
      return std::vector{*filter_.session};
    });
  }

  Result<SearchExtents> Extents(std::span<const std::string> sessions) const {
    return log_.Read([&](const Snapshot& snapshot) -> Result<SearchExtents> {
      // A store on a server loads the sessions that it has just listed many at a time.
      TRY(snapshot.List(sessions.front(), std::ssize(sessions)).or_else(NoneIfDeleted));
      SearchExtents extents;
      for (const std::string& session : sessions) {
        const Result<std::int64_t> events = Extent(snapshot, session);
        if (!events && events.error().code != Code::kNotFound) TRY(events);
        if (events.value_or(0) > 0) extents.emplace_back(session, *events);
      }
      return extents;
    });
  }

  static Result<std::vector<std::string>> NoneIfDeleted(const Error& error) {
    if (error.code == Code::kNotFound) return {};
    return tl::unexpected(error);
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

  Status Search(const std::string& session, std::int64_t last) {
    std::optional<WhatIf> what_if;
    if (against_) what_if.emplace(*against_);
    Status delivered;
    CallStories stories([&](const CallStory& story) {
      delivered = Consider(story, what_if);
      if (what_if) what_if->Forget(story);
      return delivered;
    });
    const Status read = [&]() -> Status {
      TRY(stories.Begin(log_, session, last));
      TRY(EventPager(log_, session).Advance(last, [&](const Event& event) {
        meter_.Advance();
        if (what_if) what_if->Add(event);
        return stories.Add(event);
      }));
      return stories.Finish();
    }();
    const bool deleted_meanwhile = delivered && !read && read.error().code == Code::kNotFound;
    if (!deleted_meanwhile) TRY(read);
    for (const auto& [seq, call] : page_) TRY(sink_(call));
    left_ -= std::ssize(page_);
    page_.clear();
    return {};
  }

  // A fork is listed after its source, so its copy of a call counts only if the source is gone.
  Result<bool> IsNew(const CallStory& story) {
    if (story.record.inherited && !passed_over_.empty()) TRY(RecallEarlierPages());
    return seen_.insert(Fingerprint(story.hash)).second || !story.record.inherited;
  }

  Status RecallEarlierPages() {
    const SearchExtents extents = TRY(Extents(std::exchange(passed_over_, {})));
    return log_.Read([&](const Snapshot& snapshot) -> Status {
      for (const auto& [session, events] : extents) {
        const Status read =
            snapshot.Scan(session, {.type = record::ToolCall::kType}, [&](const Event& call) {
              seen_.insert(Fingerprint(call.hash));
              return true;
            });
        if (!read && read.error().code != Code::kNotFound) return read;
      }
      return {};
    });
  }

  bool InPeriod(std::int64_t time) const {
    return time >= filter_.since && (!filter_.until || time < *filter_.until);
  }

  // By all but the path and the host.
  bool Matches(const CallRecord& call) const {
    const auto answered = [&](const Ask& ask) {
      return ask.by == filter_.approver && ask.outcome &&
             (Allows(*ask.outcome) || ask.outcome == Outcome::kRejected);
    };
    return InPeriod(call.time) && (!filter_.denied || call.denied) &&
           (!filter_.widened || call.widened) &&
           (!filter_.approver || std::ranges::any_of(call.approvals, answered));
  }

  Status Consider(const CallStory& story, const std::optional<WhatIf>& what_if) {
    const bool is_new = TRY(IsNew(story));
    const std::optional<CallAddress>& after = filter_.after;
    if (after && after->session == story.record.session && story.record.seq <= after->seq)
      return {};
    if (!is_new || !Matches(story.record)) return {};
    bool uncertain = false;
    const auto admits = [&](const auto& query) {
      if (!query || query->Touched(story)) return true;
      uncertain = true;
      return query->MayHaveTouched(story);
    };
    if (!admits(path_) || !admits(host_)) return {};
    CallRecord call = story.record;
    call.uncertain = uncertain;
    if (what_if) {
      Prediction prediction = what_if->Predict(story);
      call.would = prediction.would;
      call.would_reason = std::move(prediction.reason);
    }
    if (!filter_.limit) return sink_(call);
    // A call that stays open for long is told late, and the next page starts after the last seq.
    page_.emplace(story.record.seq, std::move(call));
    if (std::ssize(page_) > left_) page_.erase(std::prev(page_.end()));
    return {};
  }

  const Log& log_;
  const CallFilter& filter_;
  ProgressMeter meter_;
  const Sink<CallRecord>& sink_;
  std::optional<PathQuery> path_;
  std::optional<HostQuery> host_;
  std::optional<Policy> against_;
  std::unordered_set<std::uint64_t> seen_;
  std::span<const std::string>
      passed_over_;  // The sessions of earlier pages, until `seen_` has them.
  std::int64_t left_ = filter_.limit.value_or(kEndOfLog);
  std::map<std::int64_t, CallRecord> page_;  // With a limit: the first matches in this session.
};

}  // namespace

Status SearchCalls(const Log& log, const PresetTable& presets, const CallFilter& filter,
                   const Progress& progress, const Sink<CallRecord>& sink) {
  return CallSearch(log, filter, progress, sink).Run(presets);
}

}  // namespace paddock
