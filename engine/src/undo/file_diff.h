// A path's net change as a patch.
#pragma once

#include <cstdint>
#include <string>

#include "engine/src/undo/net_changes.h"

namespace paddock {

class DiffMaker {
 public:
  struct Options {
    const Contents* contents = nullptr;
    std::string why_no_contents;  // The note for each file, if there are none.
    bool masked = false;
    std::int64_t max_bytes = 0;  // For all of its diffs together.
  };

  explicit DiffMaker(Options options) : options_(std::move(options)) {}

  // `path` is as in Transition.
  FileDiff Describe(const fs::path& workspace, const std::string& path, const PathSpan& span);
  // Each path that differs.
  std::vector<FileDiff> Describe(const fs::path& workspace, const NetChanges& net);

 private:
  // An error is a note.
  Result<std::string> Patch(const std::string& path, const PathState& before,
                            const PathState& after) const;
  Result<std::string> TextOf(const PathState& state) const;

  Options options_;
};

}  // namespace paddock
