// What one trapped call has found out and the next is likely to need again. A command that makes
// or removes many files spends most of the witness's time on these lookups.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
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

  // The next two answer from memory, which misses what other processes do outside the sandbox and
  // what the command's other threads are doing just then. Only evidence may rest on them.

  // As Target, but a working directory is remembered.
  std::optional<std::string_view> RecentTarget(pid_t thread, int descriptor);
  // True also if a part of the path is missing.
  bool WasFreeOfLinks(std::string_view directory);

  // Call it after any trapped call that can change where a path leads.
  void Forget();
  // Call it before each trapped call. It keeps whatever memory has missed from lasting.
  void ForgetIfOld();

 private:
  // The link that was read last.
  pid_t thread_ = 0;
  int descriptor_ = -1;
  Fd link_;
  std::array<char, PATH_MAX> buffer_{};

  std::optional<std::string_view> working_directory_;  // In `buffer_`, if that link is one.
  std::string link_free_;
  std::chrono::steady_clock::time_point expiry_;
};

}  // namespace paddock::launcher
