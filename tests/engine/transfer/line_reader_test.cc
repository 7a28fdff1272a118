#include "engine/src/transfer/line_reader.h"

#include <zstd.h>

#include "tests/support/testing.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;

std::string Frame(std::string_view text) {
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), text.data(), text.size(), 1));
  return frame;
}

// Each line after its number, read from a source that gives `step` bytes at a time.
Result<std::vector<std::string>> NumberedLines(std::string_view file, size_t step) {
  LineReader reader([&](char* buffer, size_t size) {
    const size_t count = file.copy(buffer, std::min(size, step));
    file.remove_prefix(count);
    return count;
  });
  std::vector<std::string> lines;
  while (const auto line = TRY(reader.Next()))
    lines.push_back(Cat(reader.line(), ":", line->substr(0, 9)));
  if (reader.torn_frame()) lines.emplace_back("torn");
  return lines;
}

TEST(LineReader, GivesTheSameLinesHoweverTheBytesArrive) {
  const std::string text = "\xef\xbb\xbf one\r\n\n \t\r\ntwo\nlast";
  const std::string skippable("\x50\x2a\x4d\x18\x01\0\0\0x", 9);
  for (const std::string& file :
       {text, skippable + Frame(text.substr(0, 5)) + Frame("") + Frame(text.substr(5))}) {
    for (const size_t step : {1, 2, 3, 1000}) {
      EXPECT_THAT(Must(NumberedLines(file, step)), ElementsAre("1:one", "4:two", "5:last"));
    }
  }
}

TEST(LineReader, ALineMaySpanManyBlocks) {
  const std::string file = Frame(std::string(1'000'000, 'x') + "\nend\n");
  EXPECT_THAT(Must(NumberedLines(file, file.size())), ElementsAre("1:xxxxxxxxx", "2:end"));
}

TEST(LineReader, TellsATornFrameFromADamagedOne) {
  const std::string second = Frame("two\n");
  for (size_t kept = 1; kept < second.size(); ++kept) {
    EXPECT_EQ(Must(NumberedLines(Frame("one\n") + second.substr(0, kept), 7)).back(), "torn");
  }
  EXPECT_THAT(NumberedLines(Frame("one\n") + "no frame at all", 7),
              FailsWith(Code::kCorruptLog, "cannot decompress"));
}

TEST(LineReader, StopsAFileThatExpandsWithoutEnd) {
  const std::string frame = Frame(std::string(size_t{1} << 20U, 'x') + "\n");
  std::string file;
  for (int mebibytes = 0; mebibytes < 300; ++mebibytes) file += frame;
  EXPECT_THAT(NumberedLines(file, file.size()), FailsWith(Code::kCorruptLog, "256 MiB"));
}

}  // namespace
}  // namespace paddock
