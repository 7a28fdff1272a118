#include "approval/src/shell/syntax.h"
#include "tests/support/testing.h"

namespace paddock::shell {
namespace {

std::string Outline(const Script& script);

// The text, with each expansion as <name> or <commands>.
std::string Outline(const Word& word) {
  std::string text;
  size_t copied = 0;
  for (const Expansion& expansion : word.expansions) {
    text += Cat(word.text.substr(copied, expansion.offset - copied), "<", expansion.name,
                Outline(expansion.script), ">");
    copied = expansion.offset;
  }
  return text + word.text.substr(copied);
}

std::string Outline(const ParsedCommand& command) {
  std::vector<std::string> parts;
  if (!command.name.empty()) parts.push_back(command.name + ":");
  for (const Word& word : command.assignments) parts.push_back("set " + Outline(word));
  for (const Word& word : command.words) parts.push_back(Outline(word));
  if (!command.body.empty()) parts.push_back(Cat("{", Outline(command.body), "}"));
  for (const Redirection& redirection : command.redirections) {
    constexpr std::array kKinds = {"read ", "write ", "dup ", "text "};
    parts.push_back(kKinds.at(static_cast<size_t>(redirection.kind)) + Outline(*redirection.word));
  }
  return Join(parts, ",");
}

std::string Outline(const Script& script) {
  std::vector<std::string> pipelines;
  for (const Pipeline& pipeline : script) {
    std::vector<std::string> commands;
    commands.reserve(pipeline.commands.size());
    for (const ParsedCommand& command : pipeline.commands) commands.push_back(Outline(command));
    pipelines.push_back(
        Cat(pipeline.conditional ? "?" : "", Join(commands, "|"), pipeline.background ? "&" : ""));
  }
  return Join(pipelines, ";");
}

std::string Parsed(std::string_view text) {
  Budget budget;
  const ParsedScript parsed = ParseScript(text, budget);
  return Outline(parsed.script) + (parsed.error.empty() ? "" : " ! " + parsed.error);
}

TEST(ShellParser, ReadsListsAndPipelines) {
  EXPECT_EQ(Parsed("a 1|b&&c||\nd&e;f # g\n\n! h|&i"), "a,1|b;?c;?d&;e;f;h|i");
  EXPECT_EQ(Parsed("a &\\\n& b"), "a;?b");
}

TEST(ShellParser, RemovesEveryKindOfQuoting) {
  EXPECT_EQ(Parsed(R"(a\ b 'c\'"d\"\e" $'\x41\101\n\'' $"f" "" $)"), "a b,c\\d\"\\e,AA\n',f,,$");
}

TEST(ShellParser, KeepsTheCommandsOfEveryExpansion) {
  EXPECT_EQ(Parsed(R"sh(a $b"${c}"d "$(e ")")" `f \`g\`` <(h) ${i/$(j)/} $((1 + $(k))))sh"),
            "a,<b><c>d,<e,)>,<f,<g>>,<h>,<j>,<k>");
  EXPECT_EQ(Parsed("a $(case b in c) d;; esac)"), "a,<b,c,{d}>");
}

TEST(ShellParser, TellsAssignmentsAndRedirectionsFromWords) {
  EXPECT_EQ(Parsed("A=1 >b B+=$c d E=2 2>&1 3 <e"),
            "set A=1,set B+=<c>,d,E=2,3,write b,dup 1,read e");
}

TEST(ShellParser, GivesEachHereDocumentItsBody) {
  EXPECT_EQ(Parsed("a <<E | b <<-'F'; c\n$d\n E\nE\n\t$e\n\tF\nf"),
            "a,text <d>\n E\n|b,text $e\n;c;f");
  EXPECT_EQ(Parsed("a <<E $(b\nc)\nd\nE"), "a,<b;c>,text d\n");
}

TEST(ShellParser, KnowsKeywordsOnlyWhereACommandStarts) {
  EXPECT_EQ(Parsed("if a then; then b fi; else c; fi >d"), "{a,then;b,fi;c},write d");
  EXPECT_EQ(Parsed("for a in do b\ndo c done; done"), "a:,do,b,{c,done}");
  EXPECT_EQ(Parsed("function a { b }; }; c () (d)"), "a:,{{b,}}};c:,{{d}}");
}

TEST(ShellParser, KeepsWhatCameBeforeAnError) {
  EXPECT_EQ(Parsed("a; b $(c) d'e"), "a;b,<c>,d<> ! a quote that is never closed");
  EXPECT_EQ(Parsed("while a; do b"), "{a;b} ! a missing `done`");
  EXPECT_EQ(Parsed("a; fi; b"), "a ! an unexpected `fi; b`");
}

TEST(ShellParser, StatesItsLimits) {
  const auto nested = [](size_t depth) {
    return Cat(Join(std::vector<std::string>(depth, "( "), ""), "a", std::string(depth, ')'));
  };
  EXPECT_THAT(Parsed(nested(kMaxDepth)), Not(testing::HasSubstr("!")));
  EXPECT_THAT(Parsed(nested(kMaxDepth + 1)), testing::EndsWith("nesting deeper than 64"));
  EXPECT_THAT(Parsed(std::string(kMaxBytes + 1, '#')), testing::EndsWith("2097152 bytes"));
}

}  // namespace
}  // namespace paddock::shell
