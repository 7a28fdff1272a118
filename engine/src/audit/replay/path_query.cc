#include "engine/src/audit/replay/path_query.h"

#include <algorithm>

#include "engine/src/history/exclusions.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/mask.h"
#include "sandbox/src/backends/gaps.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

bool Overlap(const fs::path& one, const fs::path& other) {
  return IsWithin(one, other) || IsWithin(other, one);
}

// Whether history would show any change that the call made to `path`.
bool HistoryCovers(const CallStory& story, const fs::path& path) {
  if (!story.history || !story.history->whole) return false;
  const CallHistory& history = *story.history;
  if (!IsWithin(path, history.workspace) || IsWithinAny(path, history.hide)) return false;
  const Exclusions exclusions(history.exclude);
  for (std::string inner = path.lexically_relative(history.workspace);; inner = ParentOf(inner)) {
    if (exclusions.Take(inner, /*directory=*/true)) return false;
    // Nor does it see through a link, or into a directory that it could not follow.
    if (const auto found = history.net.paths().find(inner); found != history.net.paths().end()) {
      for (const PathState* state : {&found->second.before, &found->second.after}) {
        if (!IsKept(*state) || state->kind == PathKind::kLink) return false;
      }
    }
    if (inner == ".") return true;
  }
}

bool ChangedWithin(const CallStory& story, const std::vector<fs::path>& paths, bool uncertain) {
  return story.record.changes &&
         std::ranges::any_of(*story.record.changes, [&](const FileDiff& change) {
           return change.uncertain == uncertain && IsWithinAny(change.path, paths);
         });
}

bool Mentions(const CallStory& story, const std::vector<fs::path>& paths) {
  const CallRecord& call = story.record;
  const auto within = [&](const fs::path& path) { return IsWithinAny(path, paths); };
  const auto overlaps = [&](const fs::path& root) {
    return within(root) || IsWithin(paths.back(), root);
  };
  const auto asks_for_it = [&](const Ask& ask) {
    return std::ranges::any_of(ask.request.write_paths, overlaps) ||
           std::ranges::any_of(ask.denials, within, &Denial::path);
  };
  const auto& attempts = story.report.result.changed_paths;
  // An attempt counts only where history does not know what came of it.
  const auto attempted = [&](const fs::path& path) {
    return within(path) && !HistoryCovers(story, path);
  };
  return std::ranges::any_of(story.targets, within) ||
         ChangedWithin(story, paths, /*uncertain=*/false) ||
         (attempts && std::ranges::any_of(*attempts, attempted)) ||
         std::ranges::any_of(call.denials, within, &Denial::path) ||
         std::ranges::any_of(call.approvals, asks_for_it);
}

// Protecting or hiding a path rules nothing out, since that does not stop its creation. Every call
// may write to its scratch directory, which therefore counts only if `path` lies in it.
bool CouldChange(const Confinement& confinement, const fs::path& path) {
  return confinement.mode == Mode::kDangerFullAccess ||
         std::ranges::any_of(confinement.writable, [&](const fs::path& root) {
           return root == confinement.scratch ? IsWithin(path, root) : Overlap(path, root);
         });
}

bool CouldChangeOutsideWorkspace(Confinement confinement, const fs::path& path) {
  const auto inside = [&](const fs::path& place) { return IsWithin(place, confinement.workspace); };
  std::erase_if(confinement.writable, inside);
  return !inside(path) && CouldChange(confinement, path);
}

bool CouldBeDenied(const Confinement& confinement, const fs::path& path) {
  const auto beneath = [&](const fs::path& entry) { return IsWithin(entry, path); };
  // A writable root cannot itself be removed or renamed.
  return AccessAt(confinement, path) != Access::kWrite || Contains(confinement.writable, path) ||
         std::ranges::any_of(confinement.protect, beneath) ||
         std::ranges::any_of(confinement.hide, beneath);
}

// Whether the kernel let some change through whatever the path.
bool ReachedEveryFile(const CallResult& result) {
  return result.sandbox && (Contains(result.sandbox->gaps, Name(Gap::kMetadata)) ||
                            Contains(result.sandbox->gaps, Name(Gap::kTruncate)));
}

bool HadNoEffect(const CallResult& result) {
  if (result.call_id.empty()) return false;  // It has not ended.
  if (result.sandbox) return result.sandbox->evidence == Evidence::kFence && result.code;
  // A command can imitate its runner's failure.
  return !MayHaveRun(result.status) && result.code != Code::kSandboxUnavailable;
}

}  // namespace

PathQuery::PathQuery(const fs::path& path) {
  std::error_code no_directory;
  const fs::path absolute = fs::absolute(path, no_directory);
  resolved_ = Resolved(absolute);
  spellings_ = {Normal(absolute), resolved_};
  redacted_ = {MaskText(ToUtf8(resolved_.native()))};
}

bool PathQuery::Touched(const CallStory& story) const { return Mentions(story, spellings_); }

bool PathQuery::MayHaveTouched(const CallStory& story) const {
  const auto could_change = [&](const Confinement& hook) { return CouldChange(hook, resolved_); };
  if (Mentions(story, redacted_) || ChangedWithin(story, spellings_, /*uncertain=*/true))
    return true;
  const bool known = std::ranges::all_of(
      spellings_, [&](const fs::path& path) { return HistoryCovers(story, path); });
  if (!known && std::ranges::any_of(story.hooks, could_change)) return true;
  const std::optional<Confinement>& confinement = story.confinement;
  return confinement && !HadNoEffect(story.report.result) &&
         ((!known && MayHaveChanged(story, *confinement)) ||
          MayHaveBeenDenied(story, *confinement));
}

bool PathQuery::MayHaveChanged(const CallStory& story, const Confinement& confinement) const {
  const CallResult& result = story.report.result;
  if (!result.changed_paths || story.record.changed_paths_cut) {
    return CouldChange(confinement, resolved_) || ReachedEveryFile(result);
  }
  if (!CouldChange(confinement, resolved_)) return false;

  // Renaming a directory, or replacing a link to one, changes all that was beneath it.
  const auto leads_to_it = [&](const fs::path& changed) {
    return !Contains(confinement.writable, changed) &&
           std::ranges::any_of(spellings_, [&](const fs::path& p) { return IsWithin(p, changed); });
  };
  const bool witnessed = result.sandbox && result.sandbox->evidence == Evidence::kSyscall;
  const bool moved_none =
      witnessed && !story.lists_workspace_only && !result.sandbox->moved_directory;
  if (!moved_none && std::ranges::any_of(*result.changed_paths, leads_to_it)) return true;

  if (!witnessed) return false;
  return IsWithin(resolved_, confinement.scratch) ||
         (story.lists_workspace_only && CouldChangeOutsideWorkspace(confinement, resolved_));
}

bool PathQuery::MayHaveBeenDenied(const CallStory& story, const Confinement& confinement) const {
  const std::optional<SandboxFacts>& facts = story.report.result.sandbox;
  const bool unnamed = facts && facts->denied && facts->evidence == Evidence::kStderr;
  return (unnamed || story.record.denials_cut) && CouldBeDenied(confinement, resolved_);
}

}  // namespace paddock
