// A session's temporary directory, by a name that leaves room for a Unix socket's.
#pragma once

#include <paddock/confinement.h>

#include "events/src/base/fd.h"
#include "events/src/base/paths.h"

namespace paddock {

// A socket's path has at most 107 bytes, and Chromium needs 46 of them beneath TMPDIR.
inline constexpr std::size_t kLongestTmpdir = 60;

// The name that TMPDIR holds. That is `scratch`/tmp, and if it is too long, `scratch` is reached by
// a link in /var/tmp, where commands cannot replace it. TMPDIR is never the link itself, which find
// and O_NOFOLLOW would not enter. A session's link always has the same name, and exists only while
// some process holds one of these.
class TmpdirName {
 public:
  // Keeps to the long name if the link cannot be made, or if `confinement` would hide it.
  explicit TmpdirName(const Confinement& confinement);
  TmpdirName(const TmpdirName&) = delete;
  TmpdirName& operator=(const TmpdirName&) = delete;
  ~TmpdirName();

  // Empty without a scratch directory.
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Fd scratch_;  // Open while `path_` has the link. Every holder has a shared lock on it.
};

// The directory itself. Empty without a scratch directory.
fs::path TemporaryDirectory(const Confinement& confinement);

// Where the link for `scratch` is when there is one.
fs::path TmpdirLink(const fs::path& scratch);

}  // namespace paddock
