// Times as people type them.
#include <paddock/audit.h>

#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

FUZZ_TARGET(times, input) {
  constexpr std::int64_t kNow = 1'793'534'400'000;
  constexpr std::int64_t kYear10000 = 253'402'300'800'000;
  const Result<std::int64_t> time = ParseTime(input, kNow);
  if (!time) {
    return FUZZ_CHECK(time.error().code == Code::kInvalidArguments && IsUtf8(time.error().message));
  }
  const std::string shown = FormatTime(*time);
  FUZZ_CHECK(shown.size() == std::string_view("2026-11-01T09:30:00Z").size());
  if (*time >= 0 && *time < kYear10000) {
    FUZZ_CHECK(ParseTime(shown, kNow) == *time - (*time % 1000));
  }
}

}  // namespace
}  // namespace paddock
