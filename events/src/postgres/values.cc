#include "events/src/postgres/values.h"

#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"

namespace paddock::postgres {

bool IsText(std::string_view bytes) { return bytes.find('\0') == bytes.npos && IsUtf8(bytes); }

std::string TagKey(std::string_view tag) {
  constexpr size_t kLongestKey = 512;
  constexpr char kDigestMark = '\x01';
  if (tag.size() <= kLongestKey && IsText(tag) && !Contains(tag, kDigestMark)) {
    return std::string(tag);
  }
  return Cat(tag.starts_with('@') ? "@" : "", kDigestMark, Sha256({tag}));
}

std::int64_t RandomKey() {
  return static_cast<std::int64_t>(std::stoull(RandomHex(8), nullptr, 16) >> 2U) + 2;
}

std::string Member(std::string_view text) {
  std::string quoted;
  quoted.reserve(text.size() + text.size() / 4 + 2);
  quoted += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted += '"';
}

}  // namespace paddock::postgres
