#include "engine/src/undo/net_changes.h"

#include <set>

#include "engine/src/history/changes.h"
#include "engine/src/model/call_state.h"
#include "events/src/base/crypto.h"

namespace paddock {
namespace {

// Tells which of the changes that were logged after an event had been made by then.
class LogPoint {
 public:
  static Result<LogPoint> At(const Snapshot& snapshot, const std::string& session,
                             std::int64_t seq) {
    LogPoint point(SessionView(snapshot, session, seq), seq);
    const std::optional<Event> event = TRY(point.log_.Last({}));
    if (event) point.time_ = event->time;
    return point;
  }

  // Whether everything of this author's in the event `seq` comes before the point.
  Result<bool> Follows(std::int64_t seq, const ChangeAuthor& author) const {
    if (seq <= seq_) return true;
    if (!author.start_seq || *author.start_seq > seq_) return false;
    if (author.call_id.empty()) {
      const std::optional<Event> end =
          TRY(log_.Last({.type = record::SessionRestored::kType, .from = *author.start_seq}));
      return end.has_value();
    }
    const CallState call = TRY(LoadCall(log_, author.call_id));
    return call.start && call.runs.empty();
  }
  bool Follows(const Transition& change) const { return change.time != 0 && change.time < time_; }

 private:
  LogPoint(SessionView log, std::int64_t seq) : log_(std::move(log)), seq_(seq) {}

  SessionView log_;
  std::int64_t seq_;
  std::int64_t time_ = 0;
};

// Takes out of a restore's `changed` those that its end disputes.
Result<std::vector<Transition>> TakeDisputed(const Log& log, const SessionView& events,
                                             record::SessionChanged& changed) {
  std::vector<Transition> taken;
  if (!changed.author.start_seq || !changed.author.call_id.empty()) return taken;
  std::set<std::string> disputed;
  const Query end{.type = record::SessionRestored::kType, .from = *changed.author.start_seq};
  TRY(events.Scan(end, [&](const Event& event) -> Result<bool> {
    const auto restored = TRY(ReadRecord<record::SessionRestored>(event));
    disputed.insert(restored.disputed.begin(), restored.disputed.end());
    return false;
  }));
  std::erase_if(changed.changes, [&](const Transition& change) {
    if (disputed.empty() || !disputed.contains(PathDigest(log, change.path))) return false;
    taken.push_back(change);
    return true;
  });
  return taken;
}

}  // namespace

void NetChanges::Apply(const record::SessionChanged& changed) {
  exact_ = exact_ && changed.names.empty();
  for (const auto& [path, before, after, time] : changed.changes) {
    const auto [found, first] = paths_.try_emplace(path, PathSpan{.before = before});
    PathSpan& span = found->second;
    if (!first && span.after != before && !SameState(span.after, before)) span.interleaved = true;
    span.after = after;
    if (!before.digest.empty() && before.digest != span.carried)
      departed_.insert(Fingerprint(before.digest));
    if (changed.author.owner == ChangeOwner::kSession && time != 0) span.carried = after.digest;
    if (changed.author.owner == ChangeOwner::kUnknown) span.uncertain = true;
    if (IsDirectory(after) && after.not_kept && before == after) span.opaque = true;
  }
}

bool NetChanges::CameFromUnseen(const PathSpan& span) const {
  return !span.carried.empty() && !departed_.contains(Fingerprint(span.carried));
}

Status NetChanges::RequireExact() const {
  if (exact_) return {};
  return Fail(
      Code::kNotFound,
      "history lacks the names of the paths that changed then: they have been collected, or "
      "stayed behind when the session moved; choose a later point");
}

Result<NetChanges> LoadNetChanges(const Log& log, const std::string& session,
                                  const Contents& contents, const ChangeRange& range) {
  return log.Read([&](const Snapshot& snapshot) -> Result<NetChanges> {
    const SessionView events(snapshot, session);
    const LogPoint from = TRY(LogPoint::At(snapshot, session, range.from));
    const LogPoint to = TRY(LogPoint::At(snapshot, session, range.to));
    NetChanges net;
    const Query later{.type = record::SessionChanged::kType, .from = range.from + 1};
    TRY(events.Scan(later, [&](const Event& event) -> Result<bool> {
      auto changed = TRY(ReadRecord<record::SessionChanged>(event));
      const ChangeOwner owner = changed.author.owner;
      const bool foreign = owner == ChangeOwner::kHost || owner == ChangeOwner::kOther;
      if (foreign && !range.everybodys) return true;
      const bool early = TRY(from.Follows(event.seq, changed.author));
      const bool in_time = TRY(to.Follows(event.seq, changed.author));
      if (early || !in_time) return true;
      if (RestorePaths(contents, changed)) changed.names.clear();
      if (foreign)
        std::erase_if(changed.changes, [&](const Transition& made) { return from.Follows(made); });
      std::vector<Transition> disputed = TRY(TakeDisputed(log, events, changed));
      net.Apply(changed);
      net.Apply({.author = {ChangeOwner::kUnknown}, .changes = std::move(disputed)});
      return true;
    }));
    return net;
  });
}

std::string WhyNotKept(const PathState& state) {
  if (!state.not_kept) return "history did not see it";
  switch (*state.not_kept) {
    case Omission::kExcluded:
      return "history excludes it";
    case Omission::kHidden:
      return "it is hidden from the session";
    case Omission::kTooLarge:
      return "it is larger than history.max_file_mb";
    case Omission::kTooDeep:
      return "it lies too deep";
    case Omission::kNoRoom:
      return "history had no room for it; see history.max_mb and history.min_free_mb";
    case Omission::kUnreadable:
      return "history could not read it";
    case Omission::kUnstable:
      return "it changed while history read it";
    case Omission::kSpecial:
      break;
  }
  return "it is a FIFO, a socket or a device";
}

std::string ParentOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(slash == std::string_view::npos ? "." : path.substr(0, slash));
}

fs::path InWorkspace(const fs::path& workspace, std::string_view path) {
  return path == "." ? workspace : workspace / path;
}

}  // namespace paddock
