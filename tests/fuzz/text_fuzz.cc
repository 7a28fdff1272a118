// The JSON reader and the UTF-8 helpers.
#include <paddock/text.h>

#include "events/src/base/json.h"
#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

void CheckUtf8Helpers(std::string_view bytes) {
  const std::string text = ToUtf8(bytes);
  FUZZ_CHECK(IsUtf8(text));
  FUZZ_CHECK(IsUtf8(bytes) == (text == bytes));
  FUZZ_CHECK(UnfinishedBytes(text) == 0 && UnfinishedBytes(bytes) <= 3);
  const size_t chars = bytes.size() / 3;
  FUZZ_CHECK(IsUtf8(FirstChars(text, chars)) && IsUtf8(LastChars(text, chars)));
  FUZZ_CHECK(ToUtf8(FirstChars(bytes, chars)) == FirstChars(text, chars));
  FUZZ_CHECK(ToUtf8(LastChars(bytes, chars)) == LastChars(text, chars));
  const std::string line = Printable(bytes);
  FUZZ_CHECK(IsUtf8(line));
  FUZZ_CHECK(std::ranges::none_of(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }));
}

FUZZ_TARGET(text, input) {
  CheckUtf8Helpers(input);
  const Result<Json> parsed = ParseJson(input);
  FUZZ_CHECK(parsed.has_value() == CheckJson(input).has_value());
  if (!parsed) return FUZZ_CHECK(IsUtf8(parsed.error().message));
  FUZZ_CHECK(IsUtf8(input));
  // The hash chain relies on this: a value has one spelling, which survives being read again.
  const std::string dumped = Dump(*parsed);
  const Result<Json> again = ParseJson(dumped);
  FUZZ_CHECK(again && *again == *parsed && Dump(*again) == dumped);
}

}  // namespace
}  // namespace paddock
