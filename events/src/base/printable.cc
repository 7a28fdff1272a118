#include <algorithm>
#include <array>

#include <paddock/text.h>

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// Characters that move the cursor, reorder text or take no space. The joiners and variation
// selectors stay, since ordinary scripts and emoji need them.
bool IsInvisible(char32_t code) {
  struct Range {
    char32_t first;
    char32_t last;
  };
  constexpr auto kRanges = std::to_array<Range>({{0x00, 0x1f},
                                                 {0x7f, 0x9f},
                                                 {0xad, 0xad},
                                                 {0x061c, 0x061c},
                                                 {0x180e, 0x180e},
                                                 {0x200b, 0x200b},
                                                 {0x200e, 0x200f},
                                                 {0x2028, 0x202e},
                                                 {0x2060, 0x206f},
                                                 {0xfeff, 0xfeff},
                                                 {0xfff9, 0xfffb},
                                                 {0xe0000, 0xe007f}});
  return std::ranges::any_of(kRanges, [&](Range r) { return code >= r.first && code <= r.last; });
}

std::string EscapeCode(std::string_view prefix, char32_t code, unsigned bytes) {
  std::string big_endian;
  while (bytes-- > 0) big_endian += static_cast<char>(code >> (8 * bytes));
  return Cat(prefix, Hex(big_endian));
}

std::string EscapeInvisible(char32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (code < 0x80) return EscapeCode("\\x", code, 1);
  return code < 0x10000 ? EscapeCode("\\u", code, 2) : EscapeCode("\\U", code, 4);
}

std::string MakePrintable(std::string_view text, bool keep_layout) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const auto next = FirstChar(text);
    const size_t bytes = next ? next->bytes : 1;
    if (!next) {
      shown += EscapeCode("\\x", static_cast<unsigned char>(text[0]), 1);
    } else if (!IsInvisible(next->code) || (keep_layout && (text[0] == '\n' || text[0] == '\t'))) {
      shown += text.substr(0, bytes);
    } else {
      shown += EscapeInvisible(next->code);
    }
    text.remove_prefix(bytes);
  }
  return shown;
}

}  // namespace

std::string Printable(std::string_view text) { return MakePrintable(text, false); }

std::string PrintableLines(std::string_view text) { return MakePrintable(text, true); }

}  // namespace paddock
