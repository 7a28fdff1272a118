// Where a path leads, found one name at a time by descriptor. The kernel never follows a link for
// this walk, so the text in a Location describes the very descriptors in it, whatever is swapped
// later.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

#include "events/src/base/fd.h"
#include "events/src/base/same_file.h"
#include "sandbox/src/policy/view.h"

namespace paddock {

// The descriptors are O_PATH, so nothing has been opened: no FIFO, no device, no locked file.
struct Location {
  fs::path path;  // Absolute and free of links, bar a last one that was not to be followed.
  Fd directory;   // The deepest directory on the way that exists.
  fs::path directory_path;
  std::vector<std::string> names;     // From there to `path`. Empty if `path` is that directory.
  std::optional<struct stat> status;  // Of `path`, if it exists.
  Fd entry;                           // `path`, if it exists and is no directory.
  std::vector<fs::path> links;        // Those followed on the way.
  // The errno that stopped the walk, if any. The rest of `path` is then as it was written. A name
  // that is merely missing is no error.
  int error = 0;
  bool kernel_files = false;  // The walk stopped at /proc, /sys or the like.
};

enum class LastLink { kKeep, kFollow };

// `path` is absolute. A dangling link leads to where its target would be. Paths are those of
// `view`, and what that lacks is missing.
Location Locate(const fs::path& path, LastLink last_link, const View& view = {});

// Opens the regular file at `place`, and no other that took its name. On failure errno is set.
Fd Reopen(const Location& place, int flags);

}  // namespace paddock
