#include "engine/src/tools/pattern.h"

#include <random>
#include <regex>

#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(OutputPattern, MatchesAsTextOrAsAnExpression) {
  struct Case {
    std::string pattern;
    std::string_view with;
    std::string_view without;
  };
  const std::vector<Case> cases = {
      {"(Pdb) ", "x\n(Pdb) ", "(Pdb)"},
      {"a(b", "a(b", "ab"},
      {"c++", "c++", "cc"},
      {"ready|error", "an error", "read"},
      {R"(port \d{2,4}\b)", "port 8080.", "port 80801"},
      {"^ok$", "a\nok\nb", "not ok\nokay"},
      {"(?i)Listen[a-z]+", "LISTENING", "listen "},
      {"a.c", "aéc", "a\nc"},
      {R"([^\s\]]x)", "ax", " x]x"},
      {"(a{99}){99}", "(a{99}){99}", "aaa"},
  };
  for (const auto& [pattern, with, without] : cases) {
    EXPECT_TRUE(OutputPattern(pattern).FoundIn(with)) << pattern;
    EXPECT_FALSE(OutputPattern(pattern).FoundIn(without)) << pattern;
  }
}

TEST(OutputPattern, NeverBacktracks) {
  const std::string text = std::string(50'000, 'a') + "!";

  EXPECT_FALSE(OutputPattern("(a+)+$").FoundIn(text));
  EXPECT_TRUE(OutputPattern("((a*)*|a?)*!").FoundIn(text));
}

TEST(OutputPattern, AgreesWithTheStandardLibrary) {
  const std::vector<std::string> atoms = {"a", "b", ".", "[^a]", "(a|bc)", "(ab|)", "(c+a)"};
  const std::vector<std::string> suffixes = {"",  "",    "",      "*",    "+",
                                             "?", "{2}", "{0,2}", "{2,}", "|b"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string pattern = "^";
    for (int atom = 0; atom < 3; ++atom) {
      pattern += atoms[random() % atoms.size()];
      pattern += suffixes[random() % suffixes.size()];
    }
    pattern += "$";
    std::string text(1 + random() % 6, 'a');
    for (char& c : text) c = "abc"[random() % 3];

    ASSERT_EQ(OutputPattern(pattern).FoundIn(text), std::regex_search(text, std::regex(pattern)))
        << pattern << " on " << text;
  }
}

}  // namespace
}  // namespace paddock
