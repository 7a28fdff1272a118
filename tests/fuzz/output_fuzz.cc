// The screen that draws a command's output, and the patterns that a job's is waited for with.
#include "engine/src/tools/pattern.h"
#include "engine/src/tools/transcript.h"
#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

std::string DrawInPieces(std::string_view output, size_t piece) {
  MergedStreams merged;
  std::string text;
  for (size_t at = 0; at < output.size(); at += piece) {
    text += merged.Add(Stream::kStdout, output.substr(at, piece));
    FUZZ_CHECK(merged.unsettled().size() <= 8 * Screen::kWindowBytes);
  }
  return text + merged.TakeAll(/*ended=*/true);
}

FUZZ_TARGET(output, input) {
  const std::string text = DrawInPieces(input, input.size());
  FUZZ_CHECK(IsUtf8(text));
  FUZZ_CHECK(std::ranges::none_of(
      text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }));
  FUZZ_CHECK(text.size() <= Screen::kColumns * input.size());
  FUZZ_CHECK(DrawInPieces(input, 1) == text && DrawInPieces(text, 7) == text);

  const std::string_view source =
      input.substr(0, std::min(input.find('\n'), OutputPattern::kLongest));
  const OutputPattern pattern{std::string(source)};
  FUZZ_CHECK(pattern.FoundIn(input));
  const std::string rest(input.substr(source.size()));
  FUZZ_CHECK(!pattern.FoundIn(rest) || pattern.FoundIn(rest + "\nmore"));
}

}  // namespace
}  // namespace paddock
