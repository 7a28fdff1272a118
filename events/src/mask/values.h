// Where the value that follows a secret's name ends, and whether it is a value at all.
#pragma once

#include <cstddef>
#include <string_view>

#include "events/src/mask/scan.h"

namespace paddock::mask {

// Where a value stands, which decides where it ends and what it may be mistaken for.
enum class Setting {
  kJoined,  // NAME=value
  kQuery,   // ?name=value
  kWord,    // --name value
  kSpaced,  // name = value, or "name: value" within a line
  kPaired,  // "value: value", after a field that gave the name
  kLine,    // "name: value" at the start of a line
};

// The quote at `at`, which may be escaped as it is within JSON. Empty if there is none.
std::string_view QuoteAt(std::string_view text, std::size_t at);

// Whether a variable or a template's placeholder starts at `at`.
bool IsReference(std::string_view text, std::size_t at);

class ValueReader {
 public:
  ValueReader(std::string_view text, Content content)
      : text_(text), code_(content == Content::kCode) {}

  // The value at `start`, without its quotes or scheme. Empty if code or prose stands there.
  // Calls go from left to right.
  Span At(std::size_t start, Setting place);

 private:
  std::size_t SkipScheme(std::size_t start) const;
  bool ClosesString(std::size_t at, std::string_view quote);
  Span Quoted(std::size_t start, std::string_view quote) const;
  Span Bare(std::size_t start, Setting place) const;
  bool IsCode(std::size_t start, Setting place) const;
  std::size_t PlainValueEnd(std::size_t start, Setting place) const;
  std::size_t WordEnd(std::size_t start, Setting place) const;

  std::string_view text_;
  bool code_;
  // Whether an odd number of each quote stands between the line's start and `counted_`.
  std::size_t counted_ = 0;
  bool in_double_ = false;
  bool in_single_ = false;
};

}  // namespace paddock::mask
