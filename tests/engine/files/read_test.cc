#include <sys/resource.h>

#include <fstream>

#include "tests/engine/files/workspace.h"

namespace paddock {
namespace {

using ::testing::HasSubstr;

class Reading : public ToolWorkspace {
 protected:
  FileReport Read(std::string_view bytes, std::int64_t offset = 1,
                  std::optional<std::int64_t> limit = {}) {
    Put(file, bytes);
    return ReadLines({file, offset, limit}, context);
  }
};

TEST_F(Reading, ShowsNumberedLinesHoweverTheyWereSaved) {
  for (const char* bytes : {"a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\n\nb",
                            "\xEF\xBB\xBF"
                            "a\n\nb\n"}) {
    const FileReport report = Read(bytes);

    EXPECT_EQ(report.content, "1\ta\n2\t\n3\tb\n");
    EXPECT_EQ(report.notes, "");
    EXPECT_FALSE(report.code || report.truncated);
  }
}

TEST_F(Reading, MarksBytesThatAreNotUtf8) {
  const FileReport report = Read("caf\xE9\n");

  EXPECT_EQ(report.content, "1\tcaf\ufffd\n");
  EXPECT_THAT(report.notes, HasSubstr("not UTF-8"));
}

TEST_F(Reading, ALimitNamesTheOffsetThatContinues) {
  const FileReport part = Read("a\nb\nc\n", 2, 1);

  EXPECT_EQ(part.content, "2\tb\n");
  EXPECT_THAT(part.notes, HasSubstr("offset=3"));
  EXPECT_TRUE(part.truncated);
  EXPECT_FALSE(Read("a\nb\nc\n", 2, 2).truncated);
  EXPECT_EQ(Read("a\n", 1, INT64_MAX).content, "1\ta\n");
}

TEST_F(Reading, FollowingTheOffsetsYieldsEveryLineOnce) {
  std::string bytes;
  for (int i = 0; i < 9000; ++i) bytes += Cat("é€ ", std::string(i % 40, 'x'), "\r\n");
  context.output_chars = 1'000'000;
  const std::string whole = Read(bytes).content;
  context.output_chars = 9999;

  std::string pieces;
  FileReport report = ReadLines({file}, context);
  for (; report.truncated; pieces += report.content) {
    if (pieces.empty()) pieces = report.content;
    const std::int64_t offset = std::stoll(report.notes.substr(report.notes.find('=') + 1));
    report = ReadLines({file, offset}, context);
  }

  EXPECT_EQ(std::ranges::count(whole, '\n'), 9000);
  EXPECT_TRUE(pieces == whole);
}

TEST_F(Reading, ALineLongerThanTheOutputIsCutBetweenCharacters) {
  context.output_chars = 6;

  const FileReport report = Read("€€€€€€€€€€€€\nnext\n");

  EXPECT_EQ(report.content, "1\t€€€\n");
  EXPECT_EQ(report.notes,
            "Line 1 is too long and was cut; use bash for the rest. More lines follow; continue "
            "with offset=2.");
}

TEST_F(Reading, SaysWhyThereIsNothingToShow) {
  EXPECT_EQ(Read("").notes, "The file is empty.");
  EXPECT_EQ(Read("a\nb", INT64_MAX).code, std::nullopt);
  EXPECT_THAT(Read("a\nb", 3).notes, HasSubstr("the file has 2 lines"));
}

TEST_F(Reading, WhatIsNotTextNamesTheCause) {
  EXPECT_THAT(Read(std::string_view("a\n\0", 3)), Reports(Code::kNotText, "NUL"));
  EXPECT_THAT(Read("\xFF\xFE\x2D\x4E"), Reports(Code::kNotText, "UTF-16"));
  EXPECT_THAT(ReadLines({ws}, context), Reports(Code::kNotText, "directory"));
  EXPECT_THAT(ReadLines({ws / "none"}, context), Reports(Code::kNotFound, "does not exist"));
  EXPECT_THAT(ReadLines({out / "f"}, context), Reports(Code::kNotReadable, "outside"));
}

TEST_F(Reading, HugeFilesAndLinesTakeConstantMemory) {
  const auto peak_kib = [] {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  {
    std::ofstream stream(file);
    const std::string block(1 << 20, 'x');
    for (int i = 0; i < 96; ++i) stream << block;
    stream << "\nsecond\n";
  }
  fs::resize_file(file, std::uintmax_t{2} << 30U);
  const auto before = peak_kib();

  EXPECT_EQ(ReadLines({file, 1, 1}, context).content.size(), context.output_chars);
  EXPECT_EQ(ReadLines({file, 2, 1}, context).content, "2\tsecond\n");
  EXPECT_LT(peak_kib() - before, 16 * 1024);
}

TEST_F(Reading, StopsWhenAsked) {
  const std::stop_source source;
  context.stop = source.get_token();
  source.request_stop();

  EXPECT_THAT(Read("a\n"), Reports(Code::kIoError, "cancelled"));
}

}  // namespace
}  // namespace paddock
