// Lists of words written as one string, with single spaces between them. They keep tables short.
#pragma once

#include <cstddef>
#include <string_view>

namespace paddock {

// Whether some word of `list` starts with `prefix`, or with `whole` is just that.
constexpr bool StartsWordInList(std::string_view prefix, std::string_view list,
                                bool whole = false) {
  if (prefix.empty() || prefix.find(' ') != std::string_view::npos) return false;
  for (std::size_t at = list.find(prefix); at != std::string_view::npos;
       at = list.find(prefix, at + 1)) {
    const std::size_t end = at + prefix.size();
    const bool ends = end == list.size() || list[end] == ' ';
    if ((at == 0 || list[at - 1] == ' ') && (ends || !whole)) return true;
  }
  return false;
}

constexpr bool InList(std::string_view word, std::string_view list) {
  return StartsWordInList(word, list, /*whole=*/true);
}

}  // namespace paddock
