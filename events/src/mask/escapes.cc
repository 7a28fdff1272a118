#include "events/src/mask/escapes.h"

#include <array>

namespace paddock::mask {
namespace {

constexpr char kEscape = '\x1b';

// How JSON, source code and `cat -v` write the start of a control sequence, and its 8-bit form.
constexpr auto kSequenceOpenings = std::to_array<std::string_view>(
    {"\x1b[", "\\u001b[", "\\u001B[", "\\x1b[", "\\x1B[", "\\033[", "\\e[", "^[[", "\xc2\x9b"});

// The end of the invisible sequence that starts at `at`, or `at`. The grammar is ECMA-48's.
size_t InvisibleEnd(std::string_view text, size_t at) {
  const char c = text[at];
  if (c > ' ' && c < '\x7f' && CharAt(text, at + 1) == '\b') return at + 2;
  if (IsVisible(c) && c != '\\' && c != '^' && c != '\xc2') return at;
  const auto with_final = [&](size_t end) {
    return CharAt(text, end) >= '0' && CharAt(text, end) <= '~' ? end + 1 : end;
  };
  if (c == ' ') return at;
  for (const std::string_view opening : kSequenceOpenings) {
    if (!HasAt(text, at, opening)) continue;
    return with_final(
        RunEnd(text, at + opening.size(), [](char p) { return p >= ' ' && p < '@'; }));
  }
  if (c != kEscape) return IsVisible(c) || c == '\0' || IsAnyOf(c, "\t\n\r") ? at : at + 1;
  if (IsAnyOf(CharAt(text, at + 1), "]PX^_")) {
    // A string, such as a link's target. What ends it is invisible in its turn.
    return RunEnd(text, at + 2, [](char s) { return s != kEscape && s != '\a' && s != '\n'; });
  }
  return with_final(RunEnd(text, at + 1, [](char i) { return i >= ' ' && i < '0'; }));
}

}  // namespace

std::optional<VisibleText> VisibleText::Of(std::string_view original) {
  VisibleText visible;
  size_t copied = 0;
  const auto copy_to = [&](size_t end) {
    if (end > copied) visible.pieces_.push_back({visible.text_.size(), copied});
    visible.text_ += original.substr(copied, end - copied);
  };
  for (size_t at = 0; at < original.size();) {
    const size_t end = InvisibleEnd(original, at);
    if (end > at) {
      copy_to(at);
      copied = end;
    }
    at = std::max(end, at + 1);
  }
  if (copied == 0) return std::nullopt;
  copy_to(original.size());
  return visible;
}

std::optional<VisibleText> VisibleText::OfStrings(std::string_view original) {
  if (!Holds(original, "\\n")) return std::nullopt;
  VisibleText strings;
  // Each stretch between quotes or ends of lines is tried, since a cut may have taken either quote.
  for (size_t start = 0, end = 0; start < original.size(); start = ++end) {
    size_t first_break = std::string_view::npos;
    for (; end < original.size() && original[end] != '"' && original[end] != '\n'; ++end) {
      if (original[end] != '\\' || !IsAnyOf(CharAt(original, end + 1), "n\"\\")) continue;
      if (original[++end] == 'n') first_break = std::min(first_break, end);
    }
    if (first_break != std::string_view::npos && first_break + 1 < end)
      strings.AddString(original, {start, end});
  }
  if (strings.text_.empty()) return std::nullopt;
  return strings;
}

void VisibleText::AddString(std::string_view original, Span string) {
  constexpr std::string_view kLetters = "nrt\"\\";
  constexpr std::string_view kMeanings = "\n\r\t\"\\";
  pieces_.push_back({text_.size(), string.start});
  for (size_t at = string.start; at < string.end; ++at) {
    const size_t letter = original[at] == '\\' && at + 1 < string.end
                              ? kLetters.find(original[at + 1])
                              : std::string_view::npos;
    if (letter == std::string_view::npos) {
      text_ += original[at];
      continue;
    }
    text_ += kMeanings[letter];
    pieces_.push_back({text_.size(), ++at + 1});
  }
  text_ += '\n';
}

Span VisibleText::InOriginal(Span span) const {
  return {OriginalOffset(span.start), OriginalOffset(span.end - 1) + 1, span.by_form};
}

size_t VisibleText::OriginalOffset(size_t offset) const {
  const Piece& piece = *std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::visible));
  return piece.original + (offset - piece.visible);
}

}  // namespace paddock::mask
