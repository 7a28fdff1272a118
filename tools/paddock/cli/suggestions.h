// What a mistyped word may have been meant as.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddock::cli {

// Whether `typed` is the start of `word`, or differs from it by a slip or two of the fingers.
bool Resembles(std::string_view typed, std::string_view word);

// " (did you mean `a` or `b`?)", or nothing if there are no candidates.
std::string DidYouMean(const std::vector<std::string>& candidates);

}  // namespace paddock::cli
