#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events/src/mask/scan.h"

namespace paddock::mask {

// A text without what a terminal would not print: escape sequences, also where they are spelt out
// as in JSON, most control characters, and what a backspace strikes over.
class VisibleText {
 public:
  // Nothing if all of `original` is visible.
  static std::optional<VisibleText> Of(std::string_view original);

  // Only the strings in `original` that spell out several lines, as JSON does with a file, each
  // with its lines restored. Nothing if there are none.
  static std::optional<VisibleText> OfStrings(std::string_view original);

  std::string_view text() const { return text_; }

  // Where a part of text(), which is not empty, came from.
  Span InOriginal(Span span) const;

 private:
  // From `visible` on, the text is a copy of the original from `original` on.
  struct Piece {
    std::size_t visible = 0;
    std::size_t original = 0;
  };

  void AddString(std::string_view original, Span string);
  std::size_t OriginalOffset(std::size_t offset) const;

  std::string text_;
  std::vector<Piece> pieces_;
};

}  // namespace paddock::mask
