#include "engine/src/history/changes.h"

#include <map>

#include <paddock/text.h>

#include "events/src/base/utf8.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

constexpr size_t kMostChangesInResult = 10'000;
constexpr size_t kMostPathBytesInResult = 2 << 20;

struct NetChange {
  PathState before;
  PathState after;
  bool uncertain = false;
};

// The model is not troubled with what is never kept.
bool IsLoss(Omission why) {
  return why != Omission::kExcluded && why != Omission::kHidden && why != Omission::kSpecial;
}

void ReportNetChanges(const std::map<std::string, NetChange>& net, const fs::path& workspace,
                      CallResult& result) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> named;
  size_t lost = 0;
  result.changes.emplace();
  for (const auto& [name, change] : net) {
    const fs::path path = name == "." ? workspace : workspace / name;
    const auto& [before, after, uncertain] = change;
    const bool same = SameState(before, after);
    const std::optional<Omission> why = before.not_kept ? before.not_kept : after.not_kept;
    const auto outside = [](const PathState& state) {
      return state.kind == PathKind::kAbsent || state.not_kept == Omission::kExcluded;
    };
    if (!same && !(outside(before) && outside(after)))
      result.changes->push_back({path, KindOfChange(before, after), uncertain});
    if (!why || (same && before.kind != PathKind::kDirectory)) continue;
    result.not_kept.push_back(path);
    if (IsLoss(*why) && ++lost <= kMostNamed)
      named.push_back(Cat(Printable(FirstChars(name, 200)), " (", *why, ")"));
  }
  if (lost == 0) return;
  AddNote(result, Cat("[history has not kept ", Join(named),
                      lost > kMostNamed ? Cat(" and ", lost - kMostNamed, " more") : "", "]"));
}

}  // namespace

std::string RedactPaths(record::SessionChanged& changed, LogContent content) {
  std::string names;
  bool exact = true;
  for (Transition& change : changed.changes) {
    names.append(change.path).push_back('\0');
    const bool shown = content == LogContent::kFull || change.path == ".";
    std::string logged = shown ? MaskText(ToUtf8(change.path)) : "";
    exact = exact && logged == change.path;
    change.path = std::move(logged);
  }
  return exact ? "" : names;
}

Status RestorePaths(const Contents& contents, record::SessionChanged& changed) {
  if (changed.names.empty()) return {};
  const std::string names = TRY(contents.Load(changed.names, 16 << 20));
  const std::vector<std::string_view> paths = Split(names, '\0');
  if (paths.size() != changed.changes.size() + 1)
    return Fail(Code::kCorruptLog, "the paths kept as ", changed.names, " are not this event's");
  for (size_t i = 0; i < changed.changes.size(); ++i) changed.changes[i].path = paths[i];
  return {};
}

Status SummarizeChanges(const SessionView& log, const fs::path& workspace, const ChangeQuery& run,
                        const Contents* contents, CallResult& result) {
  std::map<std::string, NetChange> net;
  size_t bytes = 0;
  const auto add = [&](const Event& event) -> Result<bool> {
    auto changed = TRY(ReadRecord<record::SessionChanged>(event));
    const bool unknown = changed.author.owner == ChangeOwner::kUnknown;
    // A change in doubt is logged under the latest run that may have made it.
    const bool shared = unknown && run.blind && changed.author.start_seq > run.start_seq;
    if (changed.author.start_seq != run.start_seq && !shared) return true;
    if (contents != nullptr) std::ignore = RestorePaths(*contents, changed);
    for (Transition& change : changed.changes) {
      if (!net.contains(change.path)) {
        bytes += workspace.native().size() + change.path.size();
        result.changes_cut = net.size() == kMostChangesInResult || bytes > kMostPathBytesInResult;
        if (result.changes_cut) return false;
      }
      NetChange& sum = net.try_emplace(change.path, NetChange{change.before}).first->second;
      sum.after = std::move(change.after);
      sum.uncertain = sum.uncertain || unknown;
    }
    return true;
  };
  TRY(log.Scan({.type = record::SessionChanged::kType, .from = run.start_seq}, add));
  ReportNetChanges(net, workspace, result);
  return {};
}

}  // namespace paddock
