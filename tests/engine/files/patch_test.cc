#include <sys/resource.h>

#include <map>
#include <thread>

#include "engine/src/files/patch_format.h"
#include "engine/src/files/text.h"
#include "tests/engine/files/workspace.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Framed(std::string_view body) {
  return Cat("*** Begin Patch\n", body, "*** End Patch\n");
}

class Patching : public ToolWorkspace {
 protected:
  FileChanges Parsed(std::string_view body) const {
    FileChanges changes = Must(ParsePatch(Framed(body)));
    AnchorPaths(changes, ws);
    return changes;
  }

  // Every name beneath the root, with its inode and content.
  std::map<fs::path, std::string> Tree() const {
    std::map<fs::path, std::string> tree;
    for (const fs::path& top : {ws, out}) {
      for (const auto& entry : fs::recursive_directory_iterator(top)) {
        struct stat status{};
        ::lstat(entry.path().c_str(), &status);
        tree[entry] = Cat(status.st_ino, " ", S_ISREG(status.st_mode) ? Get(entry) : "");
      }
    }
    return tree;
  }

  FileReport Apply(std::string_view body) {
    const auto before = Tree();
    FileReport report = ApplyChanges(Parsed(body), context);
    if (report.code) {
      EXPECT_EQ(Tree(), before);
    }
    return report;
  }

  FileReport Try(std::string_view old, std::string_view hunks) {
    Put(file, old);
    return Apply(Cat("*** Update File: f\n", hunks));
  }
  std::string After(std::string_view old, std::string_view hunks) {
    const FileReport report = Try(old, hunks);
    return report.code ? report.notes : Get(file);
  }
};

TEST_F(Patching, AddsUpdatesMovesAndDeletes) {
  for (const char* name : {"f", "gone", "run"}) Put(ws / name, "a\n");
  Put(ws / "blob", std::string_view("\0\1", 2));
  fs::permissions(ws / "run", fs::perms::owner_all);

  const FileReport report = Apply(
      "*** Add File: d/new\n+1\n+\n*** Update File: f\n-a\n+b\n*** Delete File: gone\n"
      "*** Update File: run\n*** Move to: d/e/run\n@@\n a\n+c\n"
      "*** Update File: blob\n*** Move to: d/blob\n");

  ASSERT_EQ(report.code, std::nullopt) << report.notes;
  EXPECT_EQ(Get(ws / "d/new") + Get(file) + Get(ws / "d/e/run"), "1\n\nb\na\nc\n");
  EXPECT_EQ(Get(ws / "d/blob"), std::string_view("\0\1", 2));
  EXPECT_EQ(fs::status(ws / "d/e/run").permissions(), fs::perms::owner_all);
  EXPECT_EQ(Tree().size(), 6);
  EXPECT_THAT(report.changed, ElementsAre(ws / "d/new", file, ws / "gone", ws / "run",
                                          ws / "d/e/run", ws / "blob", ws / "d/blob"));
}

TEST_F(Patching, EachSectionStartsFromTheOnesBefore) {
  Put(file, "a\n");
  fs::create_symlink("f", ws / "link");

  Apply("*** Update File: f\n-a\n+b\n*** Update File: link\n-b\n+c\n");
  EXPECT_EQ(Get(file), "c\n");
  Apply("*** Update File: f\n*** Move to: g\n*** Add File: f\n+new\n*** Update File: g\n-c\n+d\n");
  EXPECT_EQ(Get(file) + Get(ws / "g"), "new\nd\n");
  Apply("*** Delete File: link\n*** Add File: link\n+own\n");
  EXPECT_EQ(Get(file) + Get(ws / "link"), "new\nown\n");
  EXPECT_THAT(Apply("*** Delete File: f\n*** Update File: f\n+a\n"), Reports(Code::kNotFound, ""));
}

TEST_F(Patching, NeitherAnAdditionNorAMoveReplacesAFile) {
  Put(file, "a\n");
  Put(ws / "g", "b\n");

  EXPECT_THAT(Apply("*** Add File: f\n+c\n"), Reports(Code::kAlreadyExists, "/f"));
  EXPECT_THAT(Apply("*** Update File: f\n*** Move to: g\n"), Reports(Code::kAlreadyExists, "/g"));
}

TEST_F(Patching, HunksAreFoundInOrderAndTheStrictestMatchWins) {
  EXPECT_EQ(After("x\nx\n", "@@\n-x\n+1\n@@\n-x\n+2\n"), "1\n2\n");
  EXPECT_EQ(After("  x\nx \nx\n", "-x\n+y\n"), "  x\nx \ny\n");
  EXPECT_EQ(After("  x\nx \n", "-x\n+y\n"), "  x\ny\n");
  EXPECT_EQ(After("\ta \n\tx\n", " a\n-x\n+y\n"), "\ta \ny\n");
  EXPECT_EQ(After("x\nA\nx\n B\nx\n", "@@ A\n@@ B\n-x\n+y\n"), "x\nA\nx\n B\ny\n");
  EXPECT_EQ(After("A\nx\nz\n", "@@ A\n-x\n+1\n@@ A\n-z\n+2\n"), "A\n1\n2\n");
  EXPECT_EQ(After("x\nx\n", "-x\n+y\n*** End of File\n"), "x\ny\n");
  EXPECT_EQ(After("a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+c\n\n"), "a\n\nc\n");
  EXPECT_EQ(After("a\nb\n", "@@ a\n+1\n@@\n+2\n"), "a\n1\nb\n2\n");
  EXPECT_EQ(After("", "+a\n"), "a\n");
}

TEST_F(Patching, AFileKeepsItsManner) {
  EXPECT_EQ(After("a\r\nb\r\n", "+0\n a\n-b\n+1\n+2\n"), "0\r\na\r\n1\r\n2\r\n");
  EXPECT_EQ(After("a\r\nb\nc\r\n", " a\r\n-b\r\n+1\r\n"), "a\r\n1\nc\r\n");
  EXPECT_EQ(After("a\r\nb", " b\n+c\n"), "a\r\nb\r\nc");
  EXPECT_EQ(After("a\nb", "-b\n"), "a");
  EXPECT_EQ(After("\xEF\xBB\xBFx\n", "-x\n+y\n"), "\xEF\xBB\xBFy\n");
  EXPECT_EQ(After("\x95\x5C\nx\n", "-x\n+y\n"), "\x95\x5C\ny\n");
  EXPECT_THAT(Try("\x95\x5C\nx\n", "-x\n+é\n"), Reports(Code::kNotText, "iconv"));
}

TEST_F(Patching, AHunkThatDoesNotFitSaysWhy) {
  const auto no_match = [](const char* words) { return Reports(Code::kNoMatch, words); };

  EXPECT_THAT(Try("a\nb\n", "@@\n a\n-c\n"),
              no_match("line 3 of the patch does not fit. The file has no line \"c\""));
  EXPECT_THAT(Try("a\nb\n", "@@\n-b\n@@\n-a\n"), no_match("lines are at line 1"));
  EXPECT_THAT(Try("a\nb\n", "-a\n*** End of File\n"), no_match("at the file's end"));
  EXPECT_THAT(Try("a\n", "@@ z\n-a\n"), no_match("@@ line"));
}

TEST_F(Patching, ALaterFailureOfAnyKindChangesNothing) {
  for (const fs::path& path : {file, ws / "gone", ws / "kept", out / "f"}) Put(path, "a\n");
  context.confinement.protect = {ws / "kept"};
  const std::string start =
      "*** Update File: f\n-a\n+b\n*** Add File: d/e/new\n*** Delete File: gone\n";

  EXPECT_THAT(Apply(start + "*** Update File: f\n-z\n"), Reports(Code::kNoMatch, "No file was"));
  EXPECT_THAT(Apply(start + "*** Delete File: kept\n*** Add File: ../out/new\n").denials,
              ElementsAre(Denial{Op::kRemove, ws / "kept"}, Denial{Op::kCreate, out / "new"}));
  // This fails at its rename, after those before it are done.
  EXPECT_THAT(Apply(start + "*** Add File: d/e\n"), Reports(Code::kIoError, "No file was changed"));

  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &small);
  const FileReport full = ApplyChanges(
      Parsed(Cat(start, "*** Add File: big\n+", std::string(2000, 'x'), "\n")), context);
  ::setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(full, Reports(Code::kIoError, "/big"));
  EXPECT_EQ(Tree().size(), 4);
  EXPECT_EQ(Apply(start).code, std::nullopt);
}

TEST_F(Patching, AFileThatIsWrittenInPlaceIsPutBackToo) {
  Put(out / "f", "a\n");
  context.confinement.writable.push_back(out / "f");
  const std::string start = "*** Update File: ../out/f\n-a\n+longer\n*** Add File: d/new\n";

  EXPECT_EQ(Apply(start + "*** Add File: d\n").code, Code::kIoError);
  EXPECT_EQ(Apply(start).code, std::nullopt);
  EXPECT_EQ(Get(out / "f"), "longer\n");
}

TEST_F(Patching, PatchesInOppositeOrdersTakeTurns) {
  Put(file, "");
  Put(ws / "g", "");
  const auto repeat = [this](const char* body) {
    for (int i = 0; i < 20; ++i) ApplyChanges(Parsed(body), context);
  };
  {
    const std::jthread one(repeat, "*** Update File: f\n+x\n*** Update File: g\n+x\n");
    const std::jthread other(repeat, "*** Update File: g\n+y\n*** Update File: f\n+y\n");
  }

  EXPECT_EQ(Get(file).size(), 80);
  EXPECT_EQ(Get(file), Get(ws / "g"));
}

TEST_F(Patching, APreviewHasEveryFileAndOnlyTheRequestForOneOutOfSight) {
  Put(file, "a\n");
  Put(out / "f", "secret\nold\n");

  const std::string diff = Must(PreviewChanges(
      Parsed("*** Update File: ../out/f\n*** Move to: g\n-old\n+new\n*** Delete File: f\n"),
      context));

  EXPECT_THAT(diff, HasSubstr(Cat("also moves it to ", ws / "g")));
  EXPECT_THAT(diff, HasSubstr(Cat("\n-old\n+new\n\n--- ", file, "\n+++ /dev/null\n")));
  EXPECT_THAT(diff, ::testing::Not(HasSubstr("secret")));
}

TEST(PatchFormat, AHereDocumentIsUnwrappedAndAUnifiedDiffIsExplained) {
  const std::string patch = Framed("*** Delete File: a\n");
  for (const char* opening : {"apply_patch <<'EOF'\n", "<<EOF\n"})
    EXPECT_EQ(Must(ParsePatch(Cat(opening, patch, "EOF\n"))).at(0).path, "a");
  EXPECT_FALSE(ParsePatch(Cat("<<EOF\n", patch, "EOF\nls\n")));
  EXPECT_FALSE(ParsePatch(patch + "EOF\n"));
  EXPECT_THAT(ParsePatch("--- a\n+++ a\n").error().message, HasSubstr("unified diff"));
}

TEST(PatchFormat, AMalformedPatchNamesItsLine) {
  const std::pair<std::string, int> cases[] = {
      {"", 1},
      {"\n--- a\n", 2},
      {Framed(""), 2},
      {Framed("*** Rename File: a\n"), 2},
      {Framed("*** Add File: \n"), 2},
      {Framed("*** Add File: a\n+1\n2\n"), 4},
      {Framed("*** Delete File: a\n-1\n"), 3},
      {Framed("*** Update File: a\n"), 3},
      {Framed("*** Update File: a\n@@\n-1\nx\n"), 5},
      {Framed("*** Update File: a\n@@\n"), 4},
      {Framed("*** Update File: a\n@@ -3,0 +4 @@\n+1\n"), 5},
      {Framed(Cat("*** Add File: a\n+", '\0', "\n")), 3},
      {"*** Begin Patch\n*** Add File: a\n+1\n", 3},
      {Framed("*** Add File: a\n") + "more", 4}};
  for (const auto& [patch, line] : cases) {
    EXPECT_THAT(ParsePatch(patch), FailsWith(Code::kInvalidArguments, Cat("line ", line, " ")))
        << patch;
  }
}

TEST(PatchFormat, HasLimits) {
  const auto with = [](std::string body, std::string_view piece, size_t times) {
    for (; times > 0; --times) body += piece;
    return ParsePatch(Framed(body));
  };

  EXPECT_TRUE(with("", "*** Add File: a\n", kMaxPatchFiles));
  EXPECT_THAT(with("", "*** Add File: a\n", kMaxPatchFiles + 1),
              FailsWith(Code::kLimitReached, "100 files"));
  EXPECT_THAT(with("*** Update File: a\n", "@@\n-a\n", kMaxPatchHunks + 1),
              FailsWith(Code::kLimitReached, "1000 hunks"));
  EXPECT_THAT(with("*** Add File: a\n+", "x", kMaxPatchBytes),
              FailsWith(Code::kLimitReached, "4 MiB"));
}

}  // namespace
}  // namespace paddock
