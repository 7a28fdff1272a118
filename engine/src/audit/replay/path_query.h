// Whether a call touched a path, as far as the log can tell.
#pragma once

#include <vector>

#include "engine/src/audit/replay/call_story.h"

namespace paddock {

// A path stands for itself and all beneath it.
class PathQuery {
 public:
  // A relative path starts at the current directory.
  explicit PathQuery(const fs::path& path);

  // The log says that the call named, changed, asked for or was denied the path.
  bool Touched(const CallStory& story) const;
  // The log has a gap in which the call may have changed it or been denied it.
  bool MayHaveTouched(const CallStory& story) const;

 private:
  bool MayHaveChanged(const CallStory& story, const Confinement& confinement) const;
  bool MayHaveBeenDenied(const CallStory& story, const Confinement& confinement) const;

  // The log mostly names resolved paths, but has a file tool's as the model wrote it.
  std::vector<fs::path> spellings_;
  fs::path resolved_;
  // As the log would have it, where masking or invalid UTF-8 makes other paths look the same.
  std::vector<fs::path> redacted_;
};

}  // namespace paddock
