// Telling which file is which without opening it.
#pragma once

#include <sys/stat.h>

#include "events/src/base/paths.h"

namespace paddock {

inline bool SameFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Whether `file` is, under any name, one of those directly in the state directory. The engine must
// never open one: closing a second descriptor would drop SQLite's locks. Errs towards true.
inline bool IsStateFile(const struct stat& file, const fs::path& state) {
  std::error_code error;
  for (fs::directory_iterator it(state, error), end; !error && it != end; it.increment(error)) {
    struct stat status{};
    if (::stat(it->path().c_str(), &status) == 0 && SameFile(status, file)) return true;
  }
  return error && error != std::errc::no_such_file_or_directory;
}

}  // namespace paddock
