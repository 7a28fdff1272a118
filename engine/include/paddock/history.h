// What a session has changed in its workspace, and putting it back. See docs/history.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <paddock/call.h>

namespace paddock {

// A change to one path. Its texts are the model's: see paddock/text.h before showing them.
struct FileDiff {
  std::filesystem::path path;
  ChangeKind kind = ChangeKind::kModified;
  bool uncertain = false;  // Somebody else may have made a part of it.
  std::string diff;        // In git's format, with paths from the workspace. It may be empty.
  std::string note;        // What `diff` does not show, in words. Empty if it shows all.

  bool operator==(const FileDiff&) const = default;
};

struct ChangesOptions {
  std::optional<std::int64_t> from;  // The changes after this event. Absent: the session's start.
  std::optional<std::int64_t> to;    // Up to this event. Absent: the last.
  std::filesystem::path path;        // Only this one and those beneath it. Empty: all.
  std::int64_t max_diff_bytes = std::int64_t{8} << 20U;  // For all the diffs together.
};

struct WorkspaceChanges {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::vector<FileDiff> changes;                // By path.
  std::vector<std::filesystem::path> not_kept;  // Those of them that lack a content.
};

struct RestoreOptions {
  // Every change after this event is reversed. Absent: the last turn's start, or the session's.
  std::optional<std::int64_t> to;
  bool dry_run = false;         // Gives the same answer, and changes no file.
  bool skip_conflicts = false;  // Without it, one conflict keeps everything as it is.
  std::string by;
};

// Each path that differs from what it was at `to`, by the session's doing, is in one of the lists,
// unless conflicts stopped the restore.
struct Restoration {
  std::int64_t to = 0;
  std::vector<std::filesystem::path> restored;
  std::vector<std::filesystem::path> conflicts;  // Somebody else has a say in these.
  std::vector<std::filesystem::path> not_kept;   // History lacks what they were, or what they are.
  std::vector<std::filesystem::path> left;       // Directories that still hold something.
  std::vector<std::filesystem::path> failed;     // The system refused, as on a full disk.
  std::map<std::string, std::string> reasons;    // In words, for each path in the last four lists.
  bool head_moved = false;  // Git has written HEAD or its branch since `to`, and that stays so.
};

}  // namespace paddock
