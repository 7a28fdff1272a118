// What the finders of secrets share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

namespace paddock::mask {

inline constexpr std::string_view kMasked = "[masked]";

// What is searched, which decides where a value ends and what it may be mistaken for.
enum class Content {
  kCode,    // A value is one plain word.
  kChange,  // Like text, but each line stands for itself.
  kText,
};

// A part of a text, by its offsets.
struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
  bool by_form = false;  // Of a secret: it is known by its own form, and not by what precedes it.

  std::string_view In(std::string_view text) const { return text.substr(start, end - start); }
};
using Spans = std::vector<Span>;

// `part` points into `text`.
inline Span SpanOf(std::string_view part, std::string_view text, bool by_form = false) {
  if (part.empty()) return {};
  const auto start = static_cast<std::size_t>(part.data() - text.data());
  return {start, start + part.size(), by_form};
}

// `spans` in order, without the empty ones, and with those that overlap joined.
Spans Merged(Spans spans);

// The first of `merged` that shares a byte with `span`, or null.
const Span* FirstOverlap(const Spans& merged, Span span);

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool IsLetter(char c) { return IsUpper(c) || IsLower(c); }
constexpr bool IsAlnum(char c) { return IsDigit(c) || IsLetter(c); }
constexpr bool IsBlank(char c) { return c == ' ' || c == '\t'; }
constexpr bool IsQuote(char c) { return c == '"' || c == '\''; }
constexpr bool IsVisible(char c) { return static_cast<unsigned char>(c) > ' ' && c != '\x7f'; }
constexpr bool IsBase64(char c) { return IsAlnum(c) || c == '+' || c == '/'; }
constexpr bool IsIdentifierChar(char c) { return IsAlnum(c) || c == '_'; }
constexpr bool IsNameChar(char c) { return IsIdentifierChar(c) || c == '-' || c == '.'; }
constexpr bool IsAnyOf(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

// Whether `c` means only itself to a shell.
constexpr bool IsPlain(char c) { return IsVisible(c) && !IsAnyOf(c, "\"'`$\\;&|<>(){}[]*?"); }

// NUL outside the text, and so also before its start.
constexpr char CharAt(std::string_view text, std::size_t at) {
  return at < text.size() ? text[at] : '\0';
}

constexpr bool HasAt(std::string_view text, std::size_t at, std::string_view what) {
  return at <= text.size() && text.substr(at).starts_with(what);
}

constexpr bool Holds(std::string_view text, std::string_view what) {
  return text.find(what) != std::string_view::npos;
}

// The end of the run of characters from `start` on that `accepts` holds for.
template <typename Predicate>
constexpr std::size_t RunEnd(std::string_view text, std::size_t start, Predicate accepts) {
  while (start < text.size() && accepts(text[start])) ++start;
  return start;
}

// The start of such a run that ends at `end`.
template <typename Predicate>
constexpr std::size_t RunStart(std::string_view text, std::size_t end, Predicate accepts) {
  while (end > 0 && accepts(text[end - 1])) --end;
  return end;
}

// Whether `value` moves between small letters, capitals and digits more often than names do.
bool LooksRandom(std::string_view value);

// Whether `value` is no word of prose or code: it looks random, or mixes letters and digits.
bool LooksGenerated(std::string_view value);

// Whether `value` is words joined as a program's names are: read_token, settings.TOKEN.
bool LooksLikeIdentifier(std::string_view value);

// The finders. Each adds one kind of secret to `found`, in linear time.
void FindKeyBlocks(std::string_view text, Content content, Spans& found);
void FindKnownTokens(std::string_view text, Spans& found);
void FindNamedValues(std::string_view text, Content content, Spans& found);
void FindInRecords(std::string_view text, Spans& found);

// What all of them find, merged. Outside code they also look past escape sequences.
Spans FindSecrets(std::string_view text, Content content);

}  // namespace paddock::mask
