// The filesystem as an isolated command sees it.
#pragma once

#include <map>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

// An empty one is the host's own.
struct View {
  // Where each directory or file that it has lies on the host. Those above them hold nothing else.
  std::map<fs::path, fs::path> sources;
  // Those of `sources` that only lead to others.
  std::vector<fs::path> stubs;

  // Whether `path` is within a source, or on the way to one.
  bool Has(const fs::path& path) const;
  // Where `path` lies on the host, going by its text.
  fs::path OnHost(const fs::path& path) const;
  fs::path FromHost(const fs::path& path) const;
};

View ViewOf(const Confinement& confinement);

// Whether `path`, which no root holds, is the command's own in a private /tmp or /dev/shm.
bool InPrivateDirectory(const Confinement& confinement, const fs::path& path);

// Each temporary directory that is private, and the one in the scratch directory that it stands
// for.
std::map<fs::path, fs::path> PrivateDirectories(const Confinement& confinement);

// Makes those, since an earlier command may have removed one. Only this looks at the disk.
void RestorePrivateDirectories(const Confinement& confinement);

}  // namespace paddock
