#include "engine/src/files/encoding.h"

#include <algorithm>

#include "engine/src/files/text.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

bool IsBeyondAscii(char byte) { return static_cast<unsigned char>(byte) >= 0x80; }

// In Shift-JIS, GBK, GB 18030 or Big5.
bool CouldBeSecondByte(char byte) {
  return (byte >= '0' && byte <= '9') || static_cast<unsigned char>(byte) >= '@';
}

constexpr std::string_view kEditWithIconv =
    "convert it to UTF-8 with iconv in bash, edit it, and convert it back";

}  // namespace

EncodingGuard::EncodingGuard(std::string_view file)
    : shifted_(FindBytes(file, "\x1b$") != kNowhere), legacy_(shifted_ || !IsUtf8(file)) {}

Status EncodingGuard::CheckText(std::string_view text) const {
  if (!legacy_ || std::ranges::none_of(text, IsBeyondAscii)) return {};
  return Fail(Code::kNotText, "the file is not UTF-8, so characters beyond ASCII would break its ",
              "encoding. Keep the change to ASCII, or ", kEditWithIconv, ".");
}

Status EncodingGuard::CheckBoundary(std::string_view text, size_t at) const {
  const size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  const bool after_lead = at > start && at < text.size() && IsBeyondAscii(text[at - 1]);
  if (!shifted_ && !(legacy_ && after_lead && CouldBeSecondByte(text[at]))) return {};
  return Fail(Code::kNotText, "the file is not UTF-8, and the match at line ",
              1 + std::ranges::count(text.substr(0, at), '\n'), " may start within a character, ",
              "which would break its encoding. Match other text, or ", kEditWithIconv, ".");
}

}  // namespace paddock
