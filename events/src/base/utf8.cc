#include "events/src/base/utf8.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace paddock {
namespace {

// 0 for ASCII, 1 for a continuation byte, else the length of the character that it starts.
size_t LeadingOnes(char byte) { return std::countl_one(static_cast<unsigned char>(byte)); }

// The length of the longest prefix that is valid.
size_t ValidBytes(std::string_view text) {
  size_t valid = 0;
  const char* const data = text.data();
  const size_t size = text.size();
  while (valid < size) {
    std::uint64_t eight = UINT64_MAX;
    if (size - valid >= sizeof eight) std::memcpy(&eight, data + valid, sizeof eight);
    if ((eight & 0x8080808080808080U) == 0) {
      valid += sizeof eight;
    } else if (LeadingOnes(text[valid]) == 0) {
      ++valid;
    } else if (const auto next = FirstChar(text.substr(valid))) {
      valid += next->bytes;
    } else {
      break;
    }
  }
  return valid;
}

// The length of the last character of a text that is not empty.
size_t LastCharBytes(std::string_view text) {
  for (size_t bytes = 2; bytes <= 4 && bytes <= text.size(); ++bytes) {
    const auto last = FirstChar(text.substr(text.size() - bytes));
    if (last && last->bytes == bytes) return bytes;
  }
  return 1;
}

}  // namespace

std::optional<Utf8Char> FirstChar(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const size_t bytes = LeadingOnes(text[0]);
  char32_t code = static_cast<unsigned char>(text[0]) & (0x7fU >> bytes);
  if (bytes == 0) return Utf8Char{code, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;
  for (size_t i = 1; i < bytes; ++i) {
    if (LeadingOnes(text[i]) != 1) return std::nullopt;
    code = (code << 6U) | (static_cast<unsigned char>(text[i]) & 0x3fU);
  }
  constexpr std::array<char32_t, 3> kSmallest = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kSmallest.at(bytes - 2) || code > 0x10ffff || surrogate) return std::nullopt;
  return Utf8Char{code, bytes};
}

bool IsUtf8(std::string_view text) { return ValidBytes(text) == text.size(); }

std::string ToUtf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (true) {
    const size_t valid = ValidBytes(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += "\ufffd";
    bytes.remove_prefix(valid + 1);
  }
}

std::string_view FirstChars(std::string_view text, size_t chars) {
  if (chars >= text.size()) return text;
  size_t end = 0;
  for (; chars > 0 && end < text.size(); --chars) {
    const auto next = FirstChar(text.substr(end));
    end += next ? next->bytes : 1;
  }
  return text.substr(0, end);
}

std::string_view LastChars(std::string_view text, size_t chars) {
  if (chars >= text.size()) return text;
  size_t start = text.size();
  for (; chars > 0 && start > 0; --chars) start -= LastCharBytes(text.substr(0, start));
  return text.substr(start);
}

size_t UnfinishedBytes(std::string_view text) {
  for (size_t bytes = 1; bytes <= 3 && bytes <= text.size(); ++bytes) {
    const size_t wanted = LeadingOnes(text[text.size() - bytes]);
    if (wanted != 1) return wanted > bytes && wanted <= 4 ? bytes : 0;
  }
  return 0;
}

}  // namespace paddock
