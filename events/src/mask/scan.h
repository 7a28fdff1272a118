// What the finders of secrets share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace paddock::mask {

inline constexpr std::string_view kMasked = "[masked]";

// Code may be shown for approval, so only its plain tokens may be replaced.
enum class Content { kCode, kText };

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool IsAlnum(char c) { return IsDigit(c) || IsUpper(c) || IsLower(c); }
constexpr bool IsBlank(char c) { return c == ' ' || c == '\t'; }
constexpr bool IsNameChar(char c) { return IsAlnum(c) || c == '_' || c == '-' || c == '.'; }
constexpr bool IsAnyOf(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

// The end of the run of characters from `start` on that `accepts` holds for.
template <typename Predicate>
constexpr std::size_t RunEnd(std::string_view text, std::size_t start, Predicate accepts) {
  while (start < text.size() && accepts(text[start])) ++start;
  return start;
}

// Builds a copy of a text with parts of it masked, from left to right.
class MaskedCopy {
 public:
  explicit MaskedCopy(std::string_view text) : text_(text) {}

  // `secret` points into the text, after whatever was hidden before. An empty one is ignored.
  void Hide(std::string_view secret) {
    if (secret.empty()) return;
    const auto start = static_cast<std::size_t>(secret.data() - text_.data());
    copy_.append(text_.substr(copied_, start - copied_)).append(kMasked);
    copied_ = start + secret.size();
  }

  std::string Finish() && { return std::move(copy_.append(text_.substr(copied_))); }

 private:
  std::string_view text_;
  std::string copy_;
  std::size_t copied_ = 0;
};

// The passes, each of which returns `text` with one kind of secret masked.
std::string MaskKeyBlocks(std::string_view text, Content content);
std::string MaskKnownTokens(std::string_view text);
std::string MaskNamedValues(std::string_view text, Content content);

}  // namespace paddock::mask
