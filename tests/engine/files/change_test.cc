#include <sys/fsuid.h>
#include <unistd.h>

#include <thread>

#include "engine/src/files/edit.h"
#include "tests/engine/files/workspace.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Changing : public ToolWorkspace {
 protected:
  FileReport Try(std::string_view old, const FilePatch& patch) {
    Put(file, old);
    FileReport report = ApplyChange({file, patch}, context);
    if (report.code) {
      EXPECT_TRUE(Get(file) == old);
    }
    return report;
  }
  std::string AfterPatch(std::string_view old, const FilePatch& patch) {
    EXPECT_EQ(Try(old, patch).code, std::nullopt);
    return Get(file);
  }
  std::string AfterWrite(std::string_view old, const std::string& content) {
    Put(file, old);
    EXPECT_EQ(ApplyChange({file, FileWrite{content}}, context).code, std::nullopt);
    return Get(file);
  }
};

TEST_F(Changing, APatchKeepsEveryOtherByte) {
  EXPECT_EQ(AfterPatch("\xEF\xBB\xBFx\r\n\xE9\ny\rz", {"x", "w"}), "\xEF\xBB\xBFw\r\n\xE9\ny\rz");
  EXPECT_EQ(AfterPatch("a\r\r\nb", {"b", "c"}), "a\r\r\nc");
  EXPECT_EQ(AfterPatch("a.a.a", {"a", "aa", true}), "aa.aa.aa");
  EXPECT_EQ(AfterPatch("a\nb\n", {"a\n", ""}), "b\n");
}

TEST_F(Changing, ANewlineMatchesEitherEndingAndNewLinesEndLikeTheirNeighbours) {
  EXPECT_EQ(AfterPatch("a\r\nb\r\n", {"a\nb", "1\n2\n3"}), "1\r\n2\r\n3\r\n");
  EXPECT_EQ(AfterPatch("a\r\nb", {"b", "b\nc"}), "a\r\nb\r\nc");
  EXPECT_EQ(AfterPatch("a\r\nb\r\n", {"\nb", ""}), "a\r\n");
  EXPECT_EQ(AfterPatch("a\r\nb\nc\r\n", {"a\nb\nc\n", "1\n2\n3\n"}), "1\r\n2\n3\r\n");
  EXPECT_EQ(AfterPatch("a\nb\r\nc\n", {"a\nb\nc", "b\nc"}), "b\r\nc\n");
  EXPECT_EQ(AfterPatch("x\r\nx\n", {"x", "1\n2", true}), "1\r\n2\r\n1\n2\n");
  EXPECT_EQ(AfterPatch("a\r\nb\r\n", {"a\nb", "1\r\n2"}), "1\r\n2\r\n");
}

TEST_F(Changing, ACarriageReturnInOldStringIsMatchedExactly) {
  EXPECT_EQ(AfterPatch("a\r\nb\nc\r\n", {"\r\n", "\n", true}), "a\nb\nc\n");
  EXPECT_EQ(AfterPatch("a\r\nb\r\nc", {"a\r\nb\nc", "x\ny"}), "x\r\ny");
}

TEST_F(Changing, AnAmbiguousPatchNamesTheLines) {
  EXPECT_THAT(Try("x\ny\nx\n", {"x", "z"}),
              Reports(Code::kAmbiguousMatch, "2 times, at lines 1, 3"));
  EXPECT_THAT(Try("aaa", {"aa", "b"}), Reports(Code::kAmbiguousMatch, "replace_all"));
  EXPECT_THAT(Try(std::string(99, 'a'), {"a", "b"}),
              Reports(Code::kAmbiguousMatch, "more than 10"));
}

TEST_F(Changing, APatchThatDoesNotFitSaysWhatIsNear) {
  const auto no_match = [](const char* words) { return Reports(Code::kNoMatch, words); };

  EXPECT_THAT(Try("a\n\tb = 1\n", {"  b=1", "c"}), no_match("line 2 differs only in white space"));
  EXPECT_THAT(Try("a\nnew\n", {"old", "new"}), no_match("new_string is at line 2"));
  EXPECT_THAT(Try("a\nb\nc\n", {"b\nx", "y"}), no_match("first line is at line 2"));
  EXPECT_THAT(Try("caf\xE9", {"caf\ufffd", "y"}), no_match("not UTF-8"));
  EXPECT_THAT(Try("", {" ", ""}), no_match("Read the file again"));
}

TEST_F(Changing, APatchRefusesWhatItCannotDo) {
  EXPECT_THAT(Try("a", {"", "b"}), Reports(Code::kInvalidArguments, "empty"));
  EXPECT_THAT(Try("a", {"a", "a"}), Reports(Code::kInvalidArguments, "the same"));
  EXPECT_THAT(Try(std::string_view("a\0", 2), {"a", "b"}), Reports(Code::kNotText, "NUL"));
  EXPECT_THAT(ApplyChange({ws / "no/f", FilePatch{"a", "b"}}, context),
              Reports(Code::kNotFound, ""));
  EXPECT_FALSE(fs::exists(ws / "no"));
}

TEST_F(Changing, AnEditThatCouldBreakAnEncodingIsRefused) {
  const auto refused = Reports(Code::kNotText, "iconv");
  // Each ends in a character whose last byte is that of `tail`, if there is one.
  const std::pair<std::string, std::string> files[] = {{"\x95\x5C", "\\"},         // Shift-JIS.
                                                       {"\x81\x40", "@"},          // GBK.
                                                       {"\x81\x30\x84\x36", "6"},  // GB 18030.
                                                       {"\xB3\x5C", "\\"},         // Big5.
                                                       {"\xC9\xBD\xBC\xA8", ""},   // EUC-JP.
                                                       {"caf\xE9", ""}};           // Latin-1.
  for (const auto& [word, tail] : files) {
    const std::string old = word + "\nkey=a\n";

    EXPECT_EQ(AfterPatch(old, {"key=a", "key=b"}), word + "\nkey=b\n");
    EXPECT_THAT(Try(old, {"key=a", "key=é"}), refused);
    EXPECT_THAT(ApplyChange({file, FileWrite{"\ufffd\nkey=b\n"}}, context), refused);
    EXPECT_EQ(Get(file), old);
    if (tail.empty()) continue;
    EXPECT_THAT(Try(old, {tail, "/", true}), refused);
    EXPECT_THAT(Try(old, {tail, tail + "x", true}), refused);
  }
  EXPECT_THAT(Try("\xC9\xBD\xBC\xA8", {"ɽ", "r"}), refused);  // Two of its bytes are UTF-8 too.
  EXPECT_THAT(Try("\x1B$BI=\x1B(B\n", {"=", ":"}), refused);  // ISO-2022-JP.
}

TEST_F(Changing, Utf16IsNeitherPatchedNorOverwritten) {
  const std::string old("\xFF\xFEx\0", 4);

  EXPECT_THAT(Try(old, {"x", "y"}), Reports(Code::kNotText, "UTF-16"));
  EXPECT_THAT(ApplyChange({file, FileWrite{"y"}}, context), Reports(Code::kNotText, "UTF-16"));
  EXPECT_EQ(Get(file), old);
}

TEST_F(Changing, AChangeOfOwnerIsTold) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can make a file of another user's";
  constexpr uid_t kUser = 60123;
  for (const fs::path& path : {root.path(), ws, context.state})
    fs::permissions(path, fs::perms::all);
  Put(file, "a");
  fs::permissions(file, fs::perms::all);

  FileReport first;
  FileReport second;
  std::jthread([&] {
    ::setfsuid(kUser);  // For this thread alone.
    first = ApplyChange({file, FilePatch{"a", "b"}}, context);
    second = ApplyChange({file, FilePatch{"b", "c"}}, context);
  }).join();

  EXPECT_EQ(Get(file), "c");
  EXPECT_THAT(first.notes, HasSubstr(Cat("changed from 0:0 to ", kUser, ":0")));
  EXPECT_THAT(second.notes, Not(HasSubstr("owner")));
}

TEST_F(Changing, SizesHaveALimit) {
  const auto too_large = Reports(Code::kLimitReached, "32 MiB");

  EXPECT_THAT(Try(std::string(99, 'a'), {"a", std::string(1 << 20, 'b'), true}), too_large);
  fs::resize_file(file, kMaxEditedBytes + 1);
  EXPECT_THAT(ApplyChange({file, FilePatch{"a", "b"}}, context), too_large);
  EXPECT_THAT(*ApplyChange({file, FileRemoval{}}, context).diff, HasSubstr("not shown"));
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(Changing, AWriteKeepsTheFilesManner) {
  EXPECT_EQ(AfterWrite("\xEF\xBB\xBFx\r\ny", "1\n2\n"),
            "\xEF\xBB\xBF"
            "1\r\n2\r\n");
  EXPECT_EQ(AfterWrite("x\r\n", "1\r\n2\n"), "1\r\n2\n");
  EXPECT_EQ(AfterWrite("x\r\ny\n", "1\n"), "1\n");
  EXPECT_EQ(AfterWrite(std::string_view("\0\r\n", 3), "1\n"), "1\n");
  EXPECT_EQ(AfterWrite("\xEF\xBB\xBFx", ""), "");
}

TEST_F(Changing, ReportsTheResolvedPathAndADiff) {
  Put(file, "a\nb\n");
  fs::create_symlink("f", ws / "link");
  fs::create_hard_link(file, ws / "twin");

  const FileReport report = ApplyChange({ws / "link", FilePatch{"b", "c"}}, context);

  EXPECT_THAT(report.changed, ElementsAre(file));
  EXPECT_EQ(report.notes,
            Cat("Patched ", file, ": replaced 1 occurrence at line 2. The other hard links of ",
                file, " keep the old content."));
  EXPECT_EQ(report.diff, Cat("--- ", file, "\n+++ ", file, "\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"));
}

TEST_F(Changing, OddNamesWorkAndStayOnOneLine) {
  const fs::path odd = ws / "-a b\n\xE9*";

  const FileReport report = ApplyChange({odd, FileWrite{"x"}}, context);

  EXPECT_EQ(Get(odd), "x");
  EXPECT_THAT(report.notes, Not(HasSubstr("\n")));
}

TEST_F(Changing, ADenialSaysNothingOfTheContent) {
  Put(out / "f", "old");

  const FileReport report = ApplyChange({out / "f", FilePatch{"absent", "new"}}, context);

  EXPECT_EQ(report.code, Code::kFsSandboxDenied);
  EXPECT_THAT(report.denials, ElementsAre(Denial{Op::kWrite, out / "f"}));
  EXPECT_EQ(Get(out / "f"), "old");
}

TEST_F(Changing, WhatWouldFailAnywayIsNoDenial) {
  context.confinement.mode = Mode::kReadOnly;
  context.confinement.writable.clear();

  EXPECT_EQ(ApplyChange({file, FileRemoval{}}, context).code, Code::kNotFound);
  EXPECT_EQ(ApplyChange({file, FilePatch{"a", "b"}}, context).code, Code::kNotFound);
  EXPECT_EQ(ApplyChange({ws, FileWrite{"a"}}, context).code, Code::kNotText);
  EXPECT_EQ(ApplyChange({file, FileWrite{"a"}}, context).code, Code::kFsSandboxDenied);
  EXPECT_EQ(ApplyChange({out / "absent", FileRemoval{}}, context).code, Code::kFsSandboxDenied);
  EXPECT_FALSE(fs::exists(file));
  EXPECT_EQ(Try("a", {"b", "c"}).code, Code::kNoMatch);
  EXPECT_EQ(Try("a", {"a", "c"}).code, Code::kFsSandboxDenied);
}

TEST_F(Changing, ConcurrentPatchesLoseNoEdit) {
  Put(file, "end");
  fs::create_symlink("f", ws / "link");
  std::vector<std::jthread> editors;
  for (const char* name : {"f", "f", "link", "link"}) {
    editors.emplace_back([this, name] {
      for (int i = 0; i < 25; ++i) ApplyChange({ws / name, FilePatch{"end", "+end"}}, context);
    });
  }
  editors.clear();

  EXPECT_EQ(Get(file), std::string(100, '+') + "end");
}

TEST_F(Changing, APreviewIsWholeAndChangesNothing) {
  context.output_chars = 10;
  context.confinement.readable.push_back(out);
  Put(file, "old\n");

  EXPECT_EQ(Must(PreviewChanges({{out / "a/b", FileWrite{"new"}}}, context)),
            Cat("--- /dev/null\n+++ ", out / "a/b",
                "\n@@ -0,0 +1 @@\n+new\n\\ No newline at end of file\n"));
  EXPECT_EQ(Must(PreviewChanges({{file, FileRemoval{}}}, context)),
            Cat("--- ", file, "\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"));

  EXPECT_TRUE(fs::is_empty(out));
  EXPECT_EQ(Get(file), "old\n");
}

TEST_F(Changing, APreviewShowsNothingOfAFileThatMayNotBeRead) {
  Put(out / "f", "secret\nold\n");

  const std::string patch = Must(PreviewChanges({{out / "f", FilePatch{"old", "new"}}}, context));
  const std::string write = Must(PreviewChanges({{out / "f", FileWrite{"new\n"}}}, context));

  EXPECT_THAT(patch, AllOf(HasSubstr("From the request alone"), HasSubstr("\n-old\n+new\n")));
  EXPECT_THAT(write, AllOf(HasSubstr("not shown"), HasSubstr("\n+new\n")));
  EXPECT_THAT(patch + write, Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace paddock
