#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace paddock {

struct Utf8Char {
  char32_t code = 0;
  std::size_t bytes = 0;
};

// The character that `text` starts with, unless `text` is empty or starts with invalid UTF-8.
std::optional<Utf8Char> FirstChar(std::string_view text);

bool IsUtf8(std::string_view text);

// `bytes` with U+FFFD in place of each byte that belongs to no valid character.
std::string ToUtf8(std::string_view bytes);

// The first or last `chars` characters. An invalid byte counts as one.
std::string_view FirstChars(std::string_view text, std::size_t chars);
std::string_view LastChars(std::string_view text, std::size_t chars);

// How many bytes at the end of `text` begin a character without finishing it: 0 to 3.
std::size_t UnfinishedBytes(std::string_view text);

}  // namespace paddock
