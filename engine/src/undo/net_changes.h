// The reducer of session/changed: what a stretch of the log comes to for each path. Diffs,
// restores, forks and the audit all start from it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>

#include "engine/src/history/contents.h"

namespace paddock {

struct PathSpan {
  PathState before;          // The first change that counts,
  PathState after;           // and the last.
  bool uncertain = false;    // One of them may have been somebody else's.
  bool interleaved = false;  // It also changed between two of them.
  bool opaque = false;       // It is a directory, and something that history cannot see changed.
  std::string carried;       // The digest of an older file that came here with its directory.

  bool changed() const { return opaque || !SameState(before, after); }
};

class NetChanges {
 public:
  // A directory comes before what it holds.
  using Paths = std::map<std::string, PathSpan, std::less<>>;

  // Clear its `names` if its paths have been made exact.
  void Apply(const record::SessionChanged& changed);

  const Paths& paths() const { return paths_; }
  // Whether the span's file came with its directory, and from no path that history saw.
  bool CameFromUnseen(const PathSpan& span) const;
  // Otherwise some paths are only as the log has them: fit to show, and not to act on.
  bool exact() const { return exact_; }
  [[nodiscard]] Status RequireExact() const;

 private:
  Paths paths_;
  std::unordered_set<std::uint64_t> departed_;  // Fingerprints of the contents that left a path.
  bool exact_ = true;
};

// The changes that were made after the event `from` and by the event `to`. A change can be logged
// later than it was made: when its engine died, or when it was nobody's in the session.
struct ChangeRange {
  std::int64_t from = 0;
  std::int64_t to = kEndOfLog;
  bool everybodys = false;  // Otherwise only those that are or may be the session's.
};

[[nodiscard]] Result<NetChanges> LoadNetChanges(const Log& log, const std::string& session,
                                                const Contents& contents, const ChangeRange& range);

// How SessionRestored::disputed names a path.
inline std::string PathDigest(const Log& log, std::string_view path) {
  return log.Digest({"path", path});
}

// Whether history has all that there is to know of a path in this state.
inline bool IsKept(const PathState& state) {
  return !state.not_kept && state.kind != PathKind::kUnknown && state.kind != PathKind::kOther;
}

// Why it does not, in words.
std::string WhyNotKept(const PathState& state);

inline bool IsDirectory(const PathState& state) { return state.kind == PathKind::kDirectory; }
inline bool IsAbsent(const PathState& state) { return state.kind == PathKind::kAbsent; }

// For paths as they are in Transition.
std::string ParentOf(std::string_view path);
fs::path InWorkspace(const fs::path& workspace, std::string_view path);

}  // namespace paddock
