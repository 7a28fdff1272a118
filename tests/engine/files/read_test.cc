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
    return ReadContent({file, offset, limit}, context);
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

TEST_F(Reading, AnImageIsKnownByItsContent) {
  using std::string_view_literals::operator""sv;
  const std::pair<std::string_view, const char*> images[] = {{"\x89PNG\r\n\x1a\n"sv, "image/png"},
                                                             {"\xFF\xD8\xFF\xE0"sv, "image/jpeg"},
                                                             {"GIF89a\1\0"sv, "image/gif"},
                                                             {"RIFF\4\0\0\0WEBP"sv, "image/webp"}};
  for (const auto& [bytes, type] : images) EXPECT_EQ(Read(bytes).images.at(0).media_type, type);

  EXPECT_EQ(Read("\xFF\xD8\xFF\xE0").images.at(0).data, "/9j/4A==");
  EXPECT_EQ(Read("GIF89a is a format").content, "1\tGIF89a is a format\n");
  EXPECT_EQ(Read("RIFF\4\0\0\0WAVE"sv).code, Code::kNotText);
}

TEST_F(Reading, AnImageHasALimit) {
  std::string image = "\xFF\xD8\xFF";
  image.resize(5 << 20);

  EXPECT_EQ(Read(image).images.size(), 1);
  EXPECT_THAT(Read(image + "x"), Reports(Code::kLimitReached, "5 MiB"));
}

TEST_F(Reading, SystemHeadersAreReadableAndBashIsNamedForTheRest) {
  Put(out / "f", "");

  EXPECT_THAT(ReadContent({"/usr/include/stdio.h"}, context).content, HasSubstr("printf"));
  EXPECT_THAT(ReadContent({out / "f"}, context), Reports(Code::kNotReadable, "bash can read"));
  context.confinement.hide = {"/usr/include"};
  EXPECT_THAT(ReadContent({"/usr/include/stdio.h"}, context),
              Reports(Code::kNotReadable, "hidden"));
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
  FileReport report = ReadContent({file}, context);
  for (; report.truncated; pieces += report.content) {
    if (pieces.empty()) pieces = report.content;
    const std::int64_t offset = std::stoll(report.notes.substr(report.notes.find('=') + 1));
    report = ReadContent({file, offset}, context);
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
  EXPECT_THAT(ReadContent({ws}, context), Reports(Code::kNotText, "directory"));
  EXPECT_THAT(ReadContent({ws / "none"}, context), Reports(Code::kNotFound, "does not exist"));
  EXPECT_THAT(ReadContent({out / "f"}, context), Reports(Code::kNotReadable, "outside"));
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

  EXPECT_EQ(ReadContent({file, 1, 1}, context).content.size(), context.output_chars);
  EXPECT_EQ(ReadContent({file, 2, 1}, context).content, "2\tsecond\n");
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
