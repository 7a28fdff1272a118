#include "tools/paddock/display/times.h"

#include <array>
#include <chrono>
#include <ctime>

#include "events/src/base/fail.h"

namespace paddock::cli {

std::int64_t NowMs() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::string FormatTime(std::int64_t epoch_ms) {
  const std::time_t seconds = epoch_ms / 1000;
  std::tm local = {};
  if (localtime_r(&seconds, &local) == nullptr) return Cat(epoch_ms);
  std::array<char, 64> text = {};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &local)};
}

std::string FormatDuration(std::int64_t ms) {
  constexpr std::int64_t kSecond = 1000;
  constexpr std::int64_t kMinute = 60 * kSecond;
  constexpr std::int64_t kHour = 60 * kMinute;
  constexpr std::int64_t kDay = 24 * kHour;
  if (ms < kSecond) return Cat(ms, " ms");
  if (ms < 2 * kMinute) return Cat(ms / kSecond, '.', ms % kSecond / 100, " s");
  if (ms < 2 * kHour) return Cat(ms / kMinute, " min");
  return ms < 2 * kDay ? Cat(ms / kHour, " h") : Cat(ms / kDay, " d");
}

}  // namespace paddock::cli
