// Shared with the launcher.
#pragma once

#include <string>

#include "events/src/base/fd.h"

namespace paddock {

// An O_PATH descriptor for `path`. A link before its last part fails with ELOOP, and so does a last
// part that is one, unless `flags` is O_NOFOLLOW. Sets errno.
Fd OpenWithoutLinks(const std::string& path, int flags = 0);

// The same with one system call for each part, as it is done where a filter refuses openat2.
Fd WalkWithoutLinks(const std::string& path, int flags = 0);

}  // namespace paddock
