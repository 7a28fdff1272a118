#include "engine/src/audit/feed/cursor.h"

#include <array>
#include <charconv>
#include <span>
#include <vector>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"

namespace paddock {
namespace {

// The text is this, the numbers, and the mark of all before it, with a dot after each but the last.
constexpr std::string_view kCursorPrefix = "f1.";
constexpr int kCursorRadix = 36;

std::string CursorDigits(std::int64_t number) {
  std::array<char, 16> digits{};
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), number, kCursorRadix).ptr};
}

// Empty unless `text` is whole.
std::vector<std::int64_t> CursorNumbers(std::string_view text) {
  constexpr size_t kLongestCursor = 65536;
  const std::string_view body = text.substr(0, text.rfind('.') + 1);
  if (text.size() > kLongestCursor || !text.starts_with(kCursorPrefix) ||
      text.substr(body.size()) != CursorDigits(MarkOf(body))) {
    return {};
  }
  std::vector<std::int64_t> numbers;
  for (const std::string_view digits : Split(text.substr(kCursorPrefix.size()), '.')) {
    std::int64_t& number = numbers.emplace_back(-1);
    std::from_chars(digits.data(), digits.data() + digits.size(), number, kCursorRadix);
    if (number < 0 || number == std::numeric_limits<std::int64_t>::max()) return {};
  }
  numbers.pop_back();
  return numbers;
}

}  // namespace

std::int64_t MarkOf(std::string_view hash) {
  return static_cast<std::int64_t>(Fingerprint(hash) >> 24U) + 1;
}

std::string FeedCursor::Text() const {
  std::string text(kCursorPrefix);
  const auto add = [&](std::initializer_list<std::int64_t> numbers) {
    for (const std::int64_t number : numbers) text.append(CursorDigits(number)).append(".");
  };
  add({origin_mark, records, record_mark, last_chain, last_mark, last.txn, last.position,
       std::ssize(open)});
  for (const auto& [txn, position] : open) add({txn, position});
  for (const auto& [chain, span] : staged)
    add({chain, span.first.txn, span.first.position, span.last.txn, span.last.position});
  return text + CursorDigits(MarkOf(text));
}

Result<FeedCursor> FeedCursor::Parse(std::string_view text) {
  const auto malformed = [] {
    return Fail(Code::kInvalidArguments,
                "the cursor is not one that the feed gave, or is not whole; give it exactly as it "
                "came, or leave it out to start from the beginning");
  };
  const std::vector<std::int64_t> numbers = CursorNumbers(Trim(text));
  std::span rest(numbers);
  if (rest.size() < 8) return malformed();
  FeedCursor cursor{rest[0], rest[1], rest[2], rest[3], rest[4], {rest[5], rest[6]}};
  std::int64_t open = rest[7];
  for (rest = rest.subspan(8); open > 0 && rest.size() >= 2; --open, rest = rest.subspan(2))
    cursor.open[rest[0]] = rest[1];
  for (; rest.size() >= 5; rest = rest.subspan(5))
    cursor.staged[rest[0]] = {{rest[1], rest[2]}, {rest[3], rest[4]}};
  if (open > 0 || !rest.empty()) return malformed();
  return cursor;
}

}  // namespace paddock
