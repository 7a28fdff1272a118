#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/mask.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

// The spaces and the shell syntax in `code`, in order. The mask's own brackets do not count.
std::string SyntaxIn(std::string_view code) {
  std::string syntax(code);
  std::erase_if(syntax,
                [](char c) { return !Contains(std::string_view(" \t\n\"'`$\\;&|<>(){}*?"), c); });
  return syntax;
}

FUZZ_TARGET(mask, input) {
  for (const auto mask : {MaskText, MaskCode}) {
    const std::string masked = mask(input);
    FUZZ_CHECK(masked == input || masked.find("[masked]") != std::string::npos);
    FUZZ_CHECK(!IsUtf8(input) || IsUtf8(masked));
    FUZZ_CHECK(mask(masked) == masked);
    // Nothing that comes after a secret brings it back.
    FUZZ_CHECK(mask(Cat("TOKEN=first1\n", input)).starts_with("TOKEN=[masked]"));
  }
  FUZZ_CHECK(SyntaxIn(MaskCode(input)) == SyntaxIn(input));
}

}  // namespace
}  // namespace paddock
