// How much of the disk some directories take, and how much more they may.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <stop_token>
#include <string>
#include <vector>

#include <paddock/result.h>

#include "sandbox/src/policy/location.h"

namespace paddock {

// The bytes that are allocated to `roots` and all beneath them. It follows no link, counts a file
// with several names once, and counts 512 bytes for an empty one. A directory that this user has
// closed to themselves is opened for as long as it is read. Blocks.
std::int64_t MeasureDiskUsage(std::vector<fs::path> roots, const std::stop_token& stop = {});

// The bytes that a process and its descendants have written to storage, as far as /proc shows.
std::int64_t BytesWrittenByTree(pid_t root);

// The bytes of content that the file at `place` has on disk, if there is one.
std::int64_t FreedByRemoving(const Location& place);

// What is left under the tightest disk limit of a session.
struct DiskRoom {
  std::int64_t bytes = std::numeric_limits<std::int64_t>::max();  // Negative if it is over.
  std::string usage;                                              // In words.

  // Fails with kDiskLimit if a change that adds `growth` bytes does not fit.
  [[nodiscard]] Status Admit(std::int64_t growth) const;
};

}  // namespace paddock
