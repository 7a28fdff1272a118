#include "sandbox/src/spawn/programs.h"
#include "tests/engine/files/workspace.h"

namespace paddock {
namespace {

using ::testing::HasSubstr;

using SearchSetup = std::tuple<Backend, std::string>;

class Searching : public ToolWorkspace, public ::testing::WithParamInterface<SearchSetup> {
 protected:
  void SetUp() override {
    const auto ripgrep = FindProgram("rg");
    // A program that the session could replace is passed over.
    if (ripgrep && program == "grep") context.confinement.writable.push_back(Resolved(*ripgrep));
    const auto probe =
        sandbox.Run({.argv = {"true"}}, Must(PlanSearch({"", ws}, context)).confinement);
    const bool usable = probe && (ripgrep || program == "grep");
    if (!usable && std::getenv("CI") == nullptr) GTEST_SKIP() << "no such backend or program here";
  }

  FileReport Search(SearchRequest request) {
    request.path = ws / request.path;
    const auto plan = PlanSearch(request, context);
    if (!plan) return {.code = plan.error().code, .notes = plan.error().message};
    const std::string searcher = program == "grep" && !request.pattern ? "find" : program;
    EXPECT_THAT(plan->command.argv, ::testing::Contains(::testing::EndsWith("/" + searcher)));
    return ReportSearch(request, context, Must(sandbox.Run(plan->command, plan->confinement)));
  }

  std::string Found(const SearchRequest& request) {
    const FileReport report = Search(request);
    EXPECT_EQ(report.code, std::nullopt) << report.notes;
    return report.content;
  }

  Sandbox sandbox = Must(Sandbox::Create({.backends = {std::get<0>(GetParam())}}));
  std::string program = std::get<1>(GetParam());
};

TEST_P(Searching, ListsMatchesInOrderInFilesAsPeopleHaveThem) {
  Put(ws / "b/crlf", "\xEF\xBB\xBFpin 1\r\nhay\r\npin 22\r\n");
  Put(ws / ".dot", "caf\xE9 pin 3");
  Put(ws / "odd:\n-name", "pin 4\n");
  Put(ws / "binary", std::string_view("\0pin 5\n", 7));
  Put(ws / ".git/packed", "pin 6\n");

  EXPECT_EQ(Found({R"(pin \d+$)"}),
            ".dot:1:caf\ufffd pin 3\nb/crlf:1:pin 1\nb/crlf:3:pin 22\nodd:\\n-name:1:pin 4\n");
  EXPECT_EQ(Found({"hay|22", "b/crlf"}), "b/crlf:2:hay\nb/crlf:3:pin 22\n");
  EXPECT_THAT(Search({"pin", "binary"}), Reports(Code::kNotText, "NUL"));
}

TEST_P(Searching, NeitherFollowsLinksOutNorShowsHiddenPaths) {
  for (const fs::path& path : {ws / "f", ws / "keys/a", ws / ".env", out / "f"}) Put(path, "pin\n");
  fs::create_directory_symlink(out, ws / "dir");
  fs::create_symlink(out / "f", ws / "link");
  context.confinement.hide = {ws / "keys", ws / ".env"};

  EXPECT_EQ(Found({"pin"}), "f:1:pin\n");
  for (const char* path : {"dir", "link", "keys", ".env", "../out"}) {
    EXPECT_EQ(Search({"pin", path}).code, Code::kNotReadable) << path;
  }
}

TEST_P(Searching, ThePatternAndPathAreNeverOptionsOrCode) {
  Put(ws / "--help", "--version $(touch x)\n");

  EXPECT_EQ(Found({"--version", "--help"}), "--help:1:--version $(touch x)\n");
  EXPECT_EQ(Found({R"(\$\(touch x\))"}), "--help:1:--version $(touch x)\n");
}

TEST_P(Searching, AGlobChoosesFiles) {
  for (const char* name : {"a.c", "a.h", "src/b.c", "src/x/c.c"}) Put(ws / name, "p\n");
  const auto with = [&](const char* glob) { return Found({"p", "", glob}); };

  EXPECT_EQ(with("*.c"), "a.c:1:p\nsrc/b.c:1:p\nsrc/x/c.c:1:p\n");
  EXPECT_EQ(with("a.{c,h}"), "a.c:1:p\na.h:1:p\n");
  EXPECT_EQ(with("src/*.c"), "src/b.c:1:p\n");
  EXPECT_EQ(with("./src/**/*.c"), "src/b.c:1:p\nsrc/x/c.c:1:p\n");
  EXPECT_EQ(with((ws / "*.c").c_str()), "a.c:1:p\n");
  EXPECT_EQ(with("x/"), "src/x/c.c:1:p\n");
  EXPECT_EQ(with("!*.c"), "a.h:1:p\n");
  EXPECT_EQ(with("!src"), "a.c:1:p\na.h:1:p\n");
  EXPECT_THAT(Search({"p", "", "*.{c"}), Reports(Code::kInvalidArguments, "brace"));
}

TEST_P(Searching, NoMatchIsSuccessAndABadPatternIsNot) {
  Put(file, "hay\n");

  const FileReport none = Search({"pin"});

  EXPECT_EQ(none.code, std::nullopt);
  EXPECT_THAT(none.notes, HasSubstr("No matches"));
  EXPECT_THAT(Search({"(pin"}), Reports(Code::kInvalidArguments, "clos"));
  EXPECT_THAT(Search({"a\nb"}), Reports(Code::kInvalidArguments, "one line at a time"));
  EXPECT_THAT(Search({R"((p)\2)"}).notes, testing::Not(HasSubstr("--pcre2")));
  EXPECT_THAT(Search({"pin", "missing"}), Reports(Code::kNotFound, "does not exist"));
}

TEST_P(Searching, OutputIsBounded) {
  std::string many;
  for (int i = 0; i < 300'000; ++i) many += "pin\n";
  Put(ws / "many", many);
  Put(ws / "long", Cat("pin", std::string(3'000'000, 'x'), "\npin\n"));

  const FileReport two = Search({"pin", "many", {}, 2});
  const FileReport all = Search({"pin", "many", {}, 1'000'000});

  EXPECT_EQ(two.content, "many:1:pin\nmany:2:pin\n");
  EXPECT_THAT(two.notes, HasSubstr("Showing 2 of at least"));
  EXPECT_TRUE(all.truncated);
  EXPECT_LE(all.content.size(), context.output_chars);
  EXPECT_EQ(Found({"pin", "long"}),
            Cat("long:1:pin", std::string(497, 'x'), " [cut]\nlong:2:pin\n"));
}

TEST_P(Searching, ALongLineIsCutAroundItsMatch) {
  for (const size_t lead : {400, 9000, 1'000'000}) {
    std::string line;
    while (line.size() < 2 * lead) line += "é";
    Put(file, Cat(line, "pin", std::string(9000, '.'), "\n"));

    EXPECT_EQ(Found({"p.n"}),
              Cat("f:1:[cut] ", line.substr(0, 300), "pin", std::string(347, '.'), " [cut]\n"));
  }
}

TEST_P(Searching, ContextSurroundsEachMatchAndIsNotCounted) {
  Put(file, "1\npin\n3:\n4\n5\npin\npin\n8\n");

  EXPECT_EQ(Found({.pattern = "pin", .context = 1}),
            "f-1-1\nf:2:pin\nf-3-3:\n--\nf-5-5\nf:6:pin\nf:7:pin\nf-8-8\n");
  EXPECT_EQ(Found({.pattern = "pin", .limit = 1, .context = 1}), "f-1-1\nf:2:pin\nf-3-3:\n");
  EXPECT_THAT(Search({.pattern = "pin", .context = 51}), Reports(Code::kInvalidArguments, "50"));
}

TEST_P(Searching, PathsStartAtTheWorkspaceOrElseAtWhatWasSearched) {
  Put(ws / "src/f", "pin\n");
  Put(out / "d/f", "pin\n");
  context.confinement.readable.push_back(out);

  EXPECT_EQ(Found({"pin", "src"}), "src/f:1:pin\n");
  EXPECT_EQ(Found({"pin", out}), "d/f:1:pin\n");
  EXPECT_THAT(Search({"pin", out}).notes, HasSubstr(Cat("relative to ", out)));
}

TEST_P(Searching, AListingHasTheLeastDeepFilesThatFit) {
  for (const char* name : {"a/b/c.c", "a/d.h", "odd\nname", "z.c", ".git/HEAD", "keys/k"})
    Put(ws / name, "");
  fs::create_directory_symlink(out, ws / "link");
  context.confinement.hide = {ws / "keys"};

  EXPECT_EQ(Found({}), "a/b/c.c\na/d.h\nodd\\nname\nz.c\n");
  EXPECT_EQ(Found({.path = "a", .glob = "*.c"}), "a/b/c.c\n");
  EXPECT_EQ(Found({.path = "z.c"}), "z.c\n");
  EXPECT_EQ(Found({.limit = 3}), "a/d.h\nodd\\nname\nz.c\n");
  EXPECT_THAT(Search({.limit = 3}).notes, HasSubstr("Showing 3 of 4"));
  EXPECT_THAT(Search({.glob = "*.py"}).notes, HasSubstr("No files"));
}

using SearchingWithRipgrep = Searching;

TEST_P(SearchingWithRipgrep, WhatIsIgnoredIsSearchedOnlyWhereItIsNamed) {
  fs::create_directory(ws / ".git");
  Put(ws / ".gitignore", ".env\n*.min.js\nmods/\ndist\nbuild/*\n");
  for (const char* name : {".env", "a.js", "a.min.js", "src/b.js", "src/b.min.js", "src/dist/c.js",
                           "mods/m/dist/d.js", "build/e.js"}) {
    Put(ws / name, "pin\n");
  }
  const std::tuple<const char*, const char*, std::string> cases[] = {
      {"", "*", "a.js src/b.js"},
      {"", "**/*.js", "a.js src/b.js"},
      {"", "src/**", "src/b.js"},
      {"src", "", "src/b.js"},
      {"", "!a.js", "src/b.js"},
      {"", ".env", ".env"},
      {"", "mods/**/*.js", "mods/m/dist/d.js"},
      {"", "mods/", "mods/m/dist/d.js"},
      {"", "*/dist/*.js", "src/dist/c.js"},
      {"", "{src,build}/*.js", "build/e.js src/b.js"},
      {"mods", "", "mods/m/dist/d.js"},
      {"build", "*.js", "build/e.js"}};
  for (const auto& [path, glob, names] : cases) {
    std::string listed = Found({.path = path, .glob = glob});
    if (listed.starts_with(".gitignore\n")) listed.erase(0, listed.find('\n') + 1);

    EXPECT_EQ(listed, Join(Split(names, ' '), "\n") + "\n") << path << glob;
    EXPECT_EQ(Found({"pin", path, glob}), Join(Split(names, ' '), ":1:pin\n") + ":1:pin\n");
  }
}

INSTANTIATE_TEST_SUITE_P(, SearchingWithRipgrep,
                         ::testing::Combine(::testing::Values(Backend::kBwrap, Backend::kLandlock),
                                            ::testing::Values("rg")));
INSTANTIATE_TEST_SUITE_P(, Searching,
                         ::testing::Combine(::testing::Values(Backend::kBwrap, Backend::kLandlock),
                                            ::testing::Values("rg", "grep")));

}  // namespace
}  // namespace paddock
