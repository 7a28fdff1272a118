#include "tools/paddock/cli/suggestions.h"

#include <algorithm>

#include "events/src/base/fail.h"

namespace paddock::cli {
namespace {

// A slip adds, drops or replaces one character, or swaps two.
bool WithinSlips(std::string_view a, std::string_view b, int slips) {
  const size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b) <= slips;
  if (slips == 0) return false;
  const auto after = [&](size_t of_a, size_t of_b) {
    return WithinSlips(a.substr(of_a), b.substr(of_b), slips - 1);
  };
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return after(1, 0) || after(0, 1) || after(1, 1) || (swapped && after(2, 2));
}

}  // namespace

bool Resembles(std::string_view typed, std::string_view word) {
  return (typed.size() > 2 && word.starts_with(typed)) ||
         WithinSlips(typed, word, word.size() > 7 ? 2 : 1);
}

std::string DidYouMean(const std::vector<std::string>& candidates) {
  return candidates.empty() ? "" : Cat(" (did you mean `", Join(candidates, "` or `"), "`?)");
}

}  // namespace paddock::cli
