#include <random>

#include "engine/src/tools/transcript.h"
#include "events/src/base/utf8.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

std::string Drawn(std::string_view output, size_t piece = SIZE_MAX) {
  MergedStreams merged;
  std::string text;
  for (; !output.empty(); output.remove_prefix(std::min(piece, output.size()))) {
    text += merged.Add(Stream::kStdout, output.substr(0, piece));
    EXPECT_LE(merged.unsettled().size(), 8 * Screen::kWindowBytes);
  }
  return text + merged.TakeAll(/*ended=*/true);
}

TEST(Screen, LeavesWhatATerminalWould) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"a\tb \n\n>>> ", "a\tb \n\n>>> "},
      {"one\r\ntwo\r\r\n", "one\ntwo\n"},
      {"10%\r20%\r100%\ndone", "100%\ndone"},
      {"abcdef\rXY\n", "XYcdef\n"},
      {"é日本\rx\n", "x日本\n"},
      {"long line\r\x1b[Kok", "ok"},
      {"long line\x1b[2K\x1b[1Gok", "ok"},
      {"abcdef\x1b[3D\x1b[1K", "    ef"},
      {"work |\b/\b-\b \bok", "work ok"},
      {"a\n\b\bb", "a\nb"},
      {"a\x1b[3Cb", "a   b"},
      {"\x1b[1;31merror\x1b[0m\x1b(B: x\a", "error: x"},
      {"\x1b[?25l\x1b[?2004ha\x1b[?25h", "a"},
      {"\x1b]0;title\aa \x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\", "a link"},
      {"\x1b]never ended\nnext", "\nnext"},
      {"\x1b[1\nnext", "\nnext"},
      {"top\na 1%\nb 1%\n\x1b[2Aa done\nb done\n", "top\na done\nb done\n"},
      {"top\na\nb\nc\n\x1b[3F\x1b[Jz\n", "top\nz\n"},
      {"a\nb\n\x1b[2A\x1b[2Kx\r\x1b[2Bc", "x\nb\nc"},
      {"a\x1b[99Ab", "ab"},
      {"old\x1b[2J\x1b[Hnew", "old\nnew"},
      {"\xff\xc3", "\ufffd\ufffd"},
  };
  for (const auto& [output, text] : cases) {
    EXPECT_EQ(Drawn(output), text) << output;
    EXPECT_EQ(Drawn(output, 1), text) << output;
  }
}

TEST(Screen, KeepsALineThatIsLongerThanItsWindow) {
  const std::string line(5 * Screen::kWindowBytes, 'x');

  EXPECT_EQ(Drawn(line + "\r\nnext", 1000), line + "\nnext");
  EXPECT_EQ(Drawn(line + "\r\x1b[Knext", 1000), line + "\nnext");
}

TEST(Screen, DoesNotDependOnHowTheOutputIsDivided) {
  const std::vector<std::string> parts = {
      "a",       "word ",   "é",       "日本",    "\xe6",   "\n",
      "\n",      "\r",      "\b",      "\x1b",    "\x1b[",  "\x1b]",
      "\a",      "\x1b[K",  "\x1b[1K", "\x1b[2K", "\x1b[A", "\x1b[90A",
      "\x1b[3B", "\x1b[9C", "\x1b[2D", "\x1b[7G", "\x1b[H", std::string(3000, 'x')};
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::string output;
    for (int part = 0; part < 1000; ++part) output += parts[random() % parts.size()];
    const std::string text = Drawn(output);

    ASSERT_TRUE(IsUtf8(text));
    ASSERT_TRUE(Drawn(output, 1 + random() % 50) == text) << round;
    ASSERT_TRUE(Drawn(text) == text) << round;
  }
}

TEST(MergedStreams, KeepEachStreamsCharactersWhole) {
  MergedStreams merged;
  std::string text = merged.Add(Stream::kStdout, "a\xc3");
  text += merged.Add(Stream::kStderr, "b");
  text += merged.Add(Stream::kStdout, "\xa9");

  EXPECT_EQ(text + merged.TakeAll(/*ended=*/true), "abé");
}

}  // namespace
}  // namespace paddock
