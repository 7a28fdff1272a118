#pragma once

#include <cstdint>

#include "sandbox/src/policy/roots.h"

namespace paddock {

// Whether git has written the workspace's HEAD, or the branch that it names, after `time`. Goes by
// the files' own times, follows no link and runs nothing.
bool HeadMovedSince(const Site& site, std::int64_t time);

}  // namespace paddock
