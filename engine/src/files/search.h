// What the command of a search prints, for search_plan.cc to arrange and search_report.cc to read:
// the resolved directory that it ran in and a NUL, and then for each match "./PATH", a NUL, the
// line's number, a colon and the line.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>

#include "engine/src/files/files.h"

namespace paddock {

inline constexpr std::size_t kShownLineChars = 500;

// Each match is cut to this, which has room for any path and more than is shown of any line.
inline constexpr std::size_t kMatchBytes = PATH_MAX + 5 * kShownLineChars;

// The command stops once it has printed this much.
inline std::size_t SearchOutputBytes(const FileContext& context) {
  return std::clamp<std::size_t>(4 * context.output_chars, 1U << 20U, 16U << 20U);
}

}  // namespace paddock
