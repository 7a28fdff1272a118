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
    EXPECT_THAT(plan->command.argv, ::testing::Contains(::testing::EndsWith("/" + program)));
    return ReportSearch(request, context, Must(sandbox.Run(plan->command, plan->confinement)));
  }

  // The matches, without the workspace's path in front.
  std::string Found(const SearchRequest& request) {
    FileReport report = Search(request);
    EXPECT_EQ(report.code, std::nullopt) << report.notes;
    const std::string prefix = Cat(ws, "/");
    for (size_t at = 0; (at = report.content.find(prefix)) != std::string::npos;) {
      report.content.erase(at, prefix.size());
    }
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
  EXPECT_THAT(Search({"pin", "missing"}), Reports(Code::kNotFound, "does not exist"));
}

TEST_P(Searching, OutputIsBounded) {
  std::string many;
  for (int i = 0; i < 300'000; ++i) many += "pin\n";
  Put(ws / "many", many);
  Put(ws / "long", Cat("pin", std::string(3'000'000, 'x'), "\npin\n"));

  const FileReport two = Search({"pin", "many", {}, 2});
  const FileReport all = Search({"pin", "many", {}, 1'000'000});

  EXPECT_EQ(two.content, Cat(ws, "/many:1:pin\n", ws, "/many:2:pin\n"));
  EXPECT_THAT(two.notes, HasSubstr("Showing 2 of at least"));
  EXPECT_TRUE(all.truncated);
  EXPECT_LE(all.content.size(), context.output_chars);
  EXPECT_EQ(Found({"pin", "long"}),
            Cat("long:1:pin", std::string(497, 'x'), " [cut]\nlong:2:pin\n"));
}

INSTANTIATE_TEST_SUITE_P(, Searching,
                         ::testing::Combine(::testing::Values(Backend::kBwrap, Backend::kLandlock),
                                            ::testing::Values("rg", "grep")));

}  // namespace
}  // namespace paddock
