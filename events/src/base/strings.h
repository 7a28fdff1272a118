#pragma once

#include <algorithm>
#include <concepts>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

namespace paddock {

// Joins strings, characters, integers, paths and named enums.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::string text;
  [[maybe_unused]] const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::same_as<Part, std::filesystem::path>) {
      text += part.native();
    } else if constexpr (NamedEnum<Part>) {
      text += Name(part);
    } else if constexpr (std::integral<Part> && !std::same_as<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

// The items, each as Cat prints it, with `separator` between them.
template <typename Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += Cat(before, item);
    before = separator;
  }
  return text;
}

template <typename Range, typename Item>
bool Contains(const Range& items, const Item& item) {
  return std::find(std::begin(items), std::end(items), item) != std::end(items);
}

// `text` without ASCII white space at either end.
std::string_view Trim(std::string_view text);

// The pieces between separators, empty ones included. They point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string AsciiLower(std::string_view text);

// Lower-case hexadecimal.
std::string Hex(std::string_view bytes);

}  // namespace paddock
