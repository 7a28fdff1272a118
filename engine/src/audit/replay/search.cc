#include <algorithm>
#include <unordered_set>

#include <paddock/audit.h>

#include "engine/src/audit/base/fingerprint.h"
#include "engine/src/audit/base/history.h"
#include "engine/src/audit/replay/call_fold.h"

namespace paddock {
namespace {

class CallSearch {
 public:
  CallSearch(Core& core, const CallFilter& filter, const Sink<CallRecord>& sink)
      : core_(core), filter_(filter), sink_(sink) {
    if (!filter.path) return;
    // The log mostly names resolved paths, but has a file tool's as the model wrote it.
    std::error_code no_directory;
    const fs::path absolute = fs::absolute(*filter.path, no_directory);
    paths_ = {Normal(absolute), Resolved(absolute)};
  }

  // How many events of the session are to be searched: none, if no call of it can match.
  Result<std::int64_t> Extent(const Snapshot& snapshot, const std::string& session) const {
    const StoredSession log(snapshot, session);
    const std::optional<Event> last = TRY(log.Last({}));
    if (!last) return 0;
    if (!filter_.labels.empty()) {
      const Result<Origin> origin = FoldOrigin(log);
      if (!origin && origin.error().code != Code::kCorruptLog) TRY(origin);
      if (!origin || !std::ranges::includes(origin->header.labels, filter_.labels)) return 0;
    }
    // Only this store's own times are known to be in order.
    const Chain chain = TRY(snapshot.Describe(session));
    return !chain.sealed && last->time < filter_.since ? 0 : chain.events;
  }

  Status Search(const std::string& session, std::int64_t last, Meter& meter) {
    Status delivered;
    const Status read =
        CallFold::Begin(core_, session, last, [&](const CallStory& story) {
          return delivered = IsNew(story) && Matches(story) ? sink_(story.record) : Status();
        }).and_then([&](CallFold&& fold) -> Status {
          TRY(History(core_, session).Advance(last, [&](const Event& event) {
            meter.Advance();
            return fold.Add(event);
          }));
          return fold.Finish();
        });
    const bool deleted_meanwhile = delivered && !read && read.error().code == Code::kNotFound;
    return deleted_meanwhile ? Status() : read;
  }

 private:
  // A fork is listed after its source, so its copy of a call counts only if the source is gone.
  bool IsNew(const CallStory& story) {
    return seen_.insert(Fingerprint(story.hash)).second || !story.record.inherited;
  }

  bool Touches(const CallStory& story) const {
    const CallRecord& call = story.record;
    const auto within = [&](const fs::path& path) { return IsWithinAny(path, paths_); };
    const auto overlaps = [&](const fs::path& root) {
      return within(root) || IsWithin(paths_.back(), root);
    };
    const auto asks_for_it = [&](const Ask& ask) {
      return std::ranges::any_of(ask.request.write_paths, overlaps) ||
             std::ranges::any_of(ask.denials, within, &Denial::path);
    };
    return within(story.target) || std::ranges::any_of(call.changed_paths, within) ||
           std::ranges::any_of(call.denials, within, &Denial::path) ||
           std::ranges::any_of(call.approvals, asks_for_it);
  }

  bool Matches(const CallStory& story) const {
    const CallRecord& call = story.record;
    const auto answered = [&](const Ask& ask) {
      return ask.by == filter_.approver && ask.outcome >= Outcome::kRejected;
    };
    return call.time >= filter_.since && (!filter_.until || call.time < *filter_.until) &&
           (!filter_.denied || call.denied) && (!filter_.widened || call.widened) &&
           (!filter_.approver || std::ranges::any_of(call.approvals, answered)) &&
           (!filter_.path || Touches(story));
  }

  Core& core_;
  const CallFilter& filter_;
  const Sink<CallRecord>& sink_;
  std::vector<fs::path> paths_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace

Status Audit::Calls(const CallFilter& filter, const Sink<CallRecord>& sink) const {
  CallSearch search(*core_, filter, sink);
  Meter meter(progress_);
  std::vector<std::pair<std::string, std::int64_t>> extents;
  TRY(core_->Read([&](const Snapshot& snapshot) -> Status {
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
