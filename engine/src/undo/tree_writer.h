// Puts the paths of a workspace into states that history has kept, through the fence.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "engine/src/undo/net_changes.h"
#include "sandbox/src/fence/entry.h"

namespace paddock {

// Paths are as in Transition. A read-only directory is opened to its owner until CloseDirectories.
class TreeWriter {
 public:
  struct Options {
    std::string draft;  // See DirectoryEntry.
    // Where the opened directories are noted, for whoever goes on after a crash. If it is empty
    // nobody will, and nothing is synced.
    fs::path notes;
    // Told of each absolute path before it changes.
    std::function<void(const fs::path&)> announce;
  };

  // Keeps the references.
  TreeWriter(const Fence& fence, const Contents& contents, Options options);

  // Neither or both of `to` and what is there are directories, unless one of them is nothing. Once
  // the path is held, `check` may still refuse the change.
  [[nodiscard]] Status Put(const std::string& path, const PathState& to,
                           const std::function<Status()>& check = nullptr);
  [[nodiscard]] Status SetMode(const std::string& directory, int from, int to);
  // Removes any draft that a crash left there, and sees to the sync that it may have prevented.
  void Recover(const std::string& directory);
  // Syncs them, and gives the opened ones their modes back. So it does for those that a writer with
  // the same notes left open, unless their modes have changed since.
  void CloseDirectories();

 private:
  fs::path Announced(const std::string& path) const;
  // Precedes any change in `directory`, and returns the path of its draft.
  std::string Enter(const std::string& directory);
  Result<DirectoryEntry> Hold(const std::string& path);
  Status OpenDirectory(const std::string& path);

  const Fence& fence_;
  const Contents& contents_;
  const Options options_;
  std::map<std::string, mode_t> opened_;  // With the modes that they are to get back.
  std::set<std::string> unsynced_;
};

}  // namespace paddock
