// What one trapped call has found out and the next is likely to need again. A command that makes
// or removes many files spends most of the witness's time on these lookups.
#pragma once

#include <sys/types.h>

#include <array>
#include <climits>
#include <optional>
#include <string>
#include <string_view>

#include "events/src/base/fd.h"

namespace paddock::launcher {

// The link in /proc that stands for a thread's descriptor, or for AT_FDCWD.
std::string HandleOf(pid_t thread, int descriptor);

class Shortcuts {
 public:
  // What that link holds now, good until the next use of this object. Sets errno when it fails.
  std::optional<std::string_view> Target(pid_t thread, int descriptor);

  // Whether a directory's path had no link in it when names last changed. True also if a part of it
  // is missing. It misses changes from outside the sandbox, so only evidence may rest on it.
  bool WasFreeOfLinks(std::string_view directory);
  void ForgetNames() { link_free_.clear(); }

 private:
  // The link that was read last.
  pid_t thread_ = 0;
  int descriptor_ = -1;
  Fd link_;
  std::array<char, PATH_MAX> buffer_{};

  std::string link_free_;
};

}  // namespace paddock::launcher
