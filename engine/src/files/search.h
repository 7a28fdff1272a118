// What the command of a search prints, for search_plan.cc to arrange and search_report.cc to read.
// First comes the resolved directory that it ran in, and a NUL. Then, with | for a NUL:
//
//   ./PATH|                            for each file of a listing
//   ./PATH|NUMBER:BEFORE|FROM_MATCH    and a newline, for a line that matches
//   ./PATH|NUMBER-LINE                 and a newline, for a line of context
//
// Of a long line it prints only what lies around the first match.
#pragma once

#include <algorithm>
#include <cstddef>

#include "engine/src/files/files.h"

namespace paddock {

inline constexpr std::size_t kShownLineChars = 500;

// The command stops once it has printed this much.
inline std::size_t SearchOutputBytes(const FileContext& context) {
  return std::clamp<std::size_t>(4 * context.output_chars, 1U << 20U, 16U << 20U);
}

}  // namespace paddock
