#include "approval/src/gate/spelling.h"

#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(Spelling, IgnoresSpacingQuotesAndSlashes) {
  for (const auto* command : {" rm\t-r  ./a/b// >c\n", "'rm' -r \"./a\"/b \\\n > ./c"}) {
    EXPECT_EQ(CanonicalSpelling(command), CanonicalSpelling("rm -r a/b > c")) << command;
  }
  EXPECT_EQ(CanonicalSpelling("ls ./"), CanonicalSpelling("ls ."));
}

TEST(Spelling, TellsOtherCommandsApart) {
  for (const auto* command : {"rm /a b", "rm ../a b", "rm ab", "rm a\nb", "rm a b /", "rm a > b"}) {
    EXPECT_NE(CanonicalSpelling(command), CanonicalSpelling("rm a b")) << command;
  }
}

TEST(Spelling, AProgramsNameHoldsNothingElse) {
  EXPECT_EQ(ProgramName("A=1 B='x y' >log /usr/bin/make all"), "make");
  EXPECT_EQ(ProgramName("A=1; (if $HOME/bin/tool a; then b; fi)"), "tool");
  for (const auto* command : {"", "A=private", "$tool a", "'private words'", "'private"}) {
    EXPECT_EQ(ProgramName(command), "") << command;
  }
}

TEST(Spelling, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(ShellQuote("src/a-1.c"), "src/a-1.c");
  EXPECT_EQ(ShellQuote(""), "''");
  EXPECT_EQ(ShellQuote("it's $a"), R"('it'\''s $a')");
  EXPECT_EQ(ShellQuote("A=1"), "'A=1'");
  EXPECT_EQ(ShellQuote("time"), "'time'");
}

}  // namespace
}  // namespace paddock
