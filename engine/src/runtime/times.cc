#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <ctime>

#include <paddock/audit.h>
#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr std::int64_t kSecondMs = 1000;
constexpr std::int64_t kMinuteMs = 60 * kSecondMs;
constexpr std::int64_t kHourMs = 60 * kMinuteMs;
constexpr std::int64_t kDayMs = 24 * kHourMs;

// Takes the pieces of a lower-case time off its front.
class TimeText {
 public:
  explicit TimeText(std::string_view text) : rest_(text) {}

  bool empty() const { return rest_.empty(); }

  bool Take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view TakeAny(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(run.size());
    return run;
  }

  // A number of `least` to `most` digits that is at most `limit`.
  std::optional<std::int64_t> Number(size_t least, size_t most, std::int64_t limit) {
    const size_t digits = std::min({rest_.find_first_not_of("0123456789"), rest_.size(), most});
    std::int64_t value = 0;
    const std::string_view number = rest_.substr(0, digits);
    std::from_chars(number.data(), number.data() + number.size(), value);
    if (digits < least || value > limit) return std::nullopt;
    rest_.remove_prefix(digits);
    return value;
  }

 private:
  std::string_view rest_;
};

std::optional<std::int64_t> UnitMs(std::string_view unit) {
  struct Unit {
    std::string_view name;
    std::int64_t ms;
  };
  constexpr auto kUnits = std::to_array<Unit>({{"seconds", kSecondMs},
                                               {"secs", kSecondMs},
                                               {"minutes", kMinuteMs},
                                               {"mins", kMinuteMs},
                                               {"hours", kHourMs},
                                               {"days", kDayMs},
                                               {"weeks", 7 * kDayMs}});
  for (const auto& [name, ms] : kUnits) {
    if (unit == name || unit == name.substr(0, 1) || Cat(unit, 's') == name) return ms;
  }
  return std::nullopt;
}

// "30d", "1h30m" or "2 weeks ago".
std::optional<std::int64_t> ParseAge(TimeText text) {
  std::int64_t age = 0;
  do {
    const auto count = text.Number(1, 8, 99'999'999);
    text.TakeAny(" ");
    const auto unit = UnitMs(text.TakeAny("abcdefghijklmnopqrstuvwxyz"));
    if (!count || !unit) return std::nullopt;
    age += *count * *unit;
    text.TakeAny(" ");
  } while (!text.empty() && !text.Take("ago"));
  return text.empty() ? std::optional(age) : std::nullopt;
}

std::optional<std::int64_t> TakeDate(TimeText& text) {
  const auto year = text.Number(4, 4, 9999);
  const std::string_view separator = text.Take("/") ? "/" : "-";
  if (!year || (separator == "-" && !text.Take("-"))) return std::nullopt;
  const auto month = text.Number(1, 2, 12);
  const auto day = text.Take(separator) ? text.Number(1, 2, 31) : std::nullopt;
  if (!month || !day) return std::nullopt;
  const auto date = std::chrono::year(static_cast<int>(*year)) / static_cast<int>(*month) /
                    static_cast<int>(*day);
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDayMs;
}

std::optional<std::int64_t> TakeTimeOfDay(TimeText& text) {
  const auto hour = text.Number(1, 2, 23);
  const auto minute = text.Take(":") ? text.Number(2, 2, 59) : std::nullopt;
  const auto second = text.Take(":") ? text.Number(2, 2, 60) : 0;
  if (!hour || !minute || !second) return std::nullopt;
  std::optional<std::int64_t> ms = 0;
  if (text.Take(".") || text.Take(",")) {
    const std::string_view fraction = text.TakeAny("0123456789");
    if (fraction.empty()) return std::nullopt;
    ms = TimeText(Cat(fraction, "00")).Number(3, 3, 999);
  }
  return (*hour * kHourMs) + (*minute * kMinuteMs) + (*second * kSecondMs) + ms.value_or(0);
}

// How far the zone is ahead of UTC.
std::optional<std::int64_t> TakeZone(TimeText& text) {
  text.TakeAny(" ");
  if (text.empty() || text.Take("z") || text.Take("utc")) return 0;
  const bool behind = text.Take("-");
  const auto hours = behind || text.Take("+") ? text.Number(2, 2, 23) : std::nullopt;
  const auto minutes = text.Take(":") || !text.empty() ? text.Number(2, 2, 59) : 0;
  if (!hours || !minutes) return std::nullopt;
  return (behind ? -1 : 1) * ((*hours * kHourMs) + (*minutes * kMinuteMs));
}

std::optional<std::int64_t> ParseDateTime(TimeText text) {
  const auto date = TakeDate(text);
  if (!date || text.empty()) return date;
  const auto time = text.Take("t") || text.Take(" ") ? TakeTimeOfDay(text) : std::nullopt;
  const auto zone = TakeZone(text);
  if (!time || !zone || !text.empty()) return std::nullopt;
  return *date + *time - *zone;
}

// A shorter number is more likely seconds, a date or an age without its unit.
std::optional<std::int64_t> ParseEpochMs(TimeText text) {
  const auto ms = text.Number(12, 14, 99'999'999'999'999);
  return text.empty() ? ms : std::nullopt;
}

}  // namespace

Result<std::int64_t> ParseTime(std::string_view text, std::int64_t now) {
  constexpr size_t kLongest = 64;
  const std::string lower = AsciiLower(Trim(text).substr(0, kLongest + 1));
  if (lower == "0") return 0;
  if (lower == "now") return now;
  if (lower == "today") return now - (now % kDayMs);
  if (lower == "yesterday") return now - (now % kDayMs) - kDayMs;
  if (lower.size() <= kLongest) {
    // "6M" may mean months, and taking it for minutes would prune far too much.
    const auto age = Contains(text, 'M') ? std::nullopt : ParseAge(TimeText(lower));
    if (age) return now - *age;
    if (const auto time = ParseDateTime(TimeText(lower))) return *time;
    if (const auto time = ParseEpochMs(TimeText(lower))) return *time;
  }
  return Fail(Code::kInvalidArguments, "\"", Printable(FirstChars(text, kLongest)),
              "\" is not a time; write a date such as 2026-11-01, a moment such as "
              "2026-11-01T09:30:00+02:00, or an age such as 30d (units: s, m, h, d, w)");
}

std::string FormatTime(std::int64_t time) {
  constexpr std::int64_t kYear0 = -62'167'219'200'000;
  constexpr std::int64_t kYear10000 = 253'402'300'800'000;
  const std::chrono::milliseconds clamped(std::clamp(time, kYear0, kYear10000 - 1));
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(clamped).count();
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> rest{};
  const size_t size = std::strftime(rest.data(), rest.size(), "-%m-%dT%H:%M:%SZ", &parts);
  // %Y does not pad a short year.
  return Cat(std::to_string(10000 + 1900 + parts.tm_year).substr(1),
             std::string_view(rest.data(), size));
}

}  // namespace paddock
