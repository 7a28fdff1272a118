// A run's journal: a file to which each path is added before the run changes it. The launcher
// writes a command's, and the engine all others. It is locked for as long as either lives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/src/model/call_state.h"
#include "events/src/base/fd.h"

namespace paddock {

// The writing end. Thread-safe.
class RunJournal {
 public:
  [[nodiscard]] static Result<std::shared_ptr<RunJournal>> Create(const fs::path& directory,
                                                                  const ChangeAuthor& author,
                                                                  RunKind kind);
  RunJournal(fs::path path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

  // This process is about to make, change or remove the resolved, absolute `path`, and to make any
  // directories that it lacks.
  void Announce(const fs::path& path) const;
  // Nothing will tell which paths the run changes.
  void Unwitnessed() const;
  // For Process::Release. Unless the launcher then writes to it, it counts as incomplete.
  int HandOver() const;
  // The command that it was handed to could not be run.
  void NothingRan() const;
  // The run is over.
  void Finish() const;

  const fs::path& path() const { return path_; }

 private:
  const fs::path path_;
  const Fd file_;
};

// What was attempted in a workspace. Paths count from there, where "" is the workspace itself, and
// only their hashes are held.
class AttemptedPaths {
 public:
  explicit AttemptedPaths(fs::path workspace) : workspace_(std::move(workspace)) {}

  // These take absolute paths, and pass over those elsewhere.
  void AddPath(std::string_view path);
  void AddTree(std::string_view path, std::int64_t renamed_ns);
  void AddEdited(std::string_view path, std::int64_t mtime_ns);
  void AddInode(std::uint64_t inode) { inodes_.insert(inode); }
  void Merge(const AttemptedPaths& other);
  // Call it after the last of those.
  void Seal();

  bool Covers(std::string_view path) const { return Names(path) || InTree(path); }
  bool Names(std::string_view path) const;
  // When `path` or a directory above it was last renamed.
  std::optional<std::int64_t> RenamedAt(std::string_view path) const;
  // The mtime that the file had at the first attempt on it, if it had been changed during the run.
  std::optional<std::int64_t> FoundEdited(std::string_view path) const;
  bool CoversInode(std::uint64_t inode) const { return inodes_.contains(inode); }
  // Whether something in the directory `path`, at any depth, is covered by its name.
  bool ReachesInto(std::string_view path) const;
  bool only_by_name() const { return inodes_.empty(); }
  bool empty() const { return paths_.empty() && trees_.empty() && inodes_.empty(); }

 private:
  std::optional<std::string_view> Relative(std::string_view path) const;
  bool InTree(std::string_view path) const { return RenamedAt(path).has_value(); }

  fs::path workspace_;
  std::vector<std::size_t> paths_;
  std::vector<std::size_t> parents_;  // The directories above those.
  std::unordered_map<std::size_t, std::int64_t> trees_;
  std::unordered_map<std::size_t, std::int64_t> edited_;
  std::unordered_set<std::uint64_t> inodes_;
  std::string last_parent_ = "/";
};

// What a journal says so far.
struct JournalledRun {
  fs::path file;
  ChangeAuthor author;
  RunKind kind = RunKind::kCall;
  AttemptedPaths attempts;
  bool blind = false;  // It may have changed more than it says.
  bool lost = false;   // Its processes are not known to have died.
  bool over = false;
  // If its engine went before its changes were logged: it made none after this time.
  std::optional<std::int64_t> abandoned_ns;
};

// Absent if it has been removed.
[[nodiscard]] Result<std::optional<JournalledRun>> ReadJournal(const fs::path& file,
                                                               const fs::path& workspace);
// All in `directory`, the latest run first.
[[nodiscard]] Result<std::vector<JournalledRun>> ReadJournals(const fs::path& directory,
                                                              const fs::path& workspace);

}  // namespace paddock
