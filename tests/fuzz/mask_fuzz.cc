#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"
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
  for (const MaskAs kind :
       {MaskAs::kCommand, MaskAs::kSource, MaskAs::kCode, MaskAs::kChange, MaskAs::kText}) {
    const auto mask = [kind](std::string_view text) { return Mask(kind, text); };
    const std::string masked = mask(input);
    FUZZ_CHECK(masked == input || masked.find("[masked]") != std::string::npos);
    FUZZ_CHECK(!IsUtf8(input) || IsUtf8(masked));
    FUZZ_CHECK(mask(masked) == masked);
    FUZZ_CHECK(kind > MaskAs::kCode || SyntaxIn(masked) == SyntaxIn(input));
  }
  // In text, nothing that comes after a secret brings it back.
  FUZZ_CHECK(MaskText(Cat("TOKEN=first1\n", input)).starts_with("TOKEN=[masked]"));
  // In a command, nothing that comes between a value and its expansion hides it.
  FUZZ_CHECK(Mask(MaskAs::kCommand, Cat("TOKEN=first1\n", input, "\nls $TOKEN"))
                 .starts_with("TOKEN=first1"));
  if (!IsUtf8(input)) return;
  const std::string_view head = MaskableHead(input, input.size() / 2);
  FUZZ_CHECK(IsUtf8(head) && IsUtf8(MaskableTail(input, input.size() / 2)));
  FUZZ_CHECK(IsUtf8(MaskPart(input.substr(head.size()), {std::string(head), true})));
}

}  // namespace
}  // namespace paddock
