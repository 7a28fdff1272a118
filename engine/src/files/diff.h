#pragma once

#include <string>
#include <string_view>

namespace paddock {

// The hunks of a unified diff from `before` to `after`, with three lines of context; empty if they
// are equal. The work is bounded: past the bound the diff is still exact, but not the shortest.
std::string DiffHunks(std::string_view before, std::string_view after);

}  // namespace paddock
