#include "events/src/base/fields.h"

#include <bit>
#include <cstring>

#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

using Members = Fields::Members;

// How many of eight bytes come before the first quote, backslash, control or non-ASCII byte.
size_t PlainBytes(const char* bytes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  // A byte that is too small borrows into its top bit. That can also mark later bytes, no earlier.
  const std::uint64_t marks = ((word - (kEach * ' ')) | ((word ^ (kEach * '"')) - kEach) |
                               ((word ^ (kEach * '\\')) - kEach) | word) &
                              (kEach * 0x80);
  if constexpr (std::endian::native == std::endian::little) return std::countr_zero(marks) / 8;
  return marks == 0 ? 8 : 0;
}

// Each method passes over one canonical value, or returns false.
class CanonicalScanner {
 public:
  explicit CanonicalScanner(std::string_view text)
      : at_(text.data()), end_(text.data() + text.size()) {}

  bool Document(Members& members) { return Take('{') && Object(1, &members) && at_ == end_; }
  bool List(std::vector<std::string_view>& items) { return Take('[') && Array(1, &items); }

 private:
  std::string_view Rest() const { return {at_, end_}; }

  bool Take(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  bool Take(std::string_view word) {
    if (!Rest().starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  // NOLINTBEGIN(misc-no-recursion): the depth is bounded.
  bool Value(size_t depth) {
    if (Take('"')) return String();
    if (Take('{')) return depth < kMaxEventDepth && Object(depth + 1, nullptr);
    if (Take('[')) return depth < kMaxEventDepth && Array(depth + 1, nullptr);
    return Take("null") || Take("false") || Take("true") || Number();
  }

  bool Object(size_t depth, Members* members) {
    if (Take('}')) return true;
    std::optional<std::string_view> previous;
    bool escaped_keys = false;
    do {
      if (!Take('"')) return false;
      const char* const key_start = at_;
      escaped_ = false;
      if (!String()) return false;
      const std::string_view key(key_start, at_ - 1);
      escaped_keys |= escaped_;
      if (previous && !(escaped_keys ? Unescaped(*previous) < Unescaped(key) : *previous < key)) {
        return false;
      }
      previous = key;
      if (!Take(':')) return false;
      const char* const value_start = at_;
      if (!Value(depth)) return false;
      if (members != nullptr) members->emplace_back(key, std::string_view(value_start, at_));
    } while (Take(','));
    return Take('}');
  }

  bool Array(size_t depth, std::vector<std::string_view>* items) {
    if (Take(']')) return true;
    do {
      const char* const start = at_;
      if (!Value(depth)) return false;
      if (items != nullptr) items->emplace_back(start, at_);
    } while (Take(','));
    return Take(']');
  }
  // NOLINTEND(misc-no-recursion)

  bool String() {
    while (true) {
      for (size_t plain = 8; plain == 8 && end_ - at_ >= 8; at_ += plain) plain = PlainBytes(at_);
      if (Take('"')) return true;
      if (Take('\\')) {
        if (!Escape()) return false;
        continue;
      }
      const auto next = FirstChar(Rest());
      if (!next || next->code < ' ') return false;
      at_ += next->bytes;
    }
  }

  // Only a control character that has no short escape is written as \u00xx.
  bool Escape() {
    escaped_ = true;
    const auto take_one_of = [&](std::string_view choices) {
      return at_ != end_ && Contains(choices, *at_) && Take(*at_);
    };
    if (Take("u000")) return take_one_of("01234567bef");
    if (Take("u001")) return take_one_of("0123456789abcdef");
    return take_one_of("n\"\\trbf");
  }

  bool Digits() {
    const char* const start = at_;
    while (at_ != end_ && *at_ >= '0' && *at_ <= '9') ++at_;
    return at_ != start;
  }

  // Writers differ in how they spell a fraction, so any spelling passes.
  bool Number() {
    Take('-');
    if (!Take('0') && !Digits()) return false;
    if (Take('.') && !Digits()) return false;
    if (!Take('e') && !Take('E')) return true;
    if (!Take('+')) Take('-');
    return Digits();
  }

  const char* at_;
  const char* end_;
  bool escaped_ = false;  // Whether the last string held an escape.
};

}  // namespace

std::string Unescaped(std::string_view inner) {
  if (inner.find('\\') == std::string_view::npos) return std::string(inner);
  return Json::parse(Cat('"', inner, '"')).get<std::string>();
}

std::optional<std::vector<std::string_view>> ListItems(std::string_view json) {
  std::vector<std::string_view> items;
  if (!CanonicalScanner(json).List(items)) return std::nullopt;
  return items;
}

bool Fields::Read(std::string_view data) {
  constexpr size_t kUsualMembers = 24;
  members_.clear();
  members_.reserve(kUsualMembers);
  if (CanonicalScanner(data).Document(members_)) return true;
  members_.clear();
  return false;
}

std::string_view Fields::Raw(std::string_view key) const {
  for (const auto& [name, value] : members_) {
    if (name == key) return value == "null" ? std::string_view() : value;
  }
  return {};
}

std::string Fields::Text(std::string_view key) const {
  const std::string_view raw = Raw(key);
  return raw.starts_with('"') ? Unescaped(raw.substr(1, raw.size() - 2)) : std::string();
}

}  // namespace paddock
