#include "tests/approval/gate/assess.h"

namespace paddock {
namespace {

using enum CommandClass;
using testing::HasSubstr;

std::string NeedsOf(std::string_view command, std::vector<GateRule> rules = {}) {
  const Explanation needs = Assessed(command, std::move(rules)).explanation;
  return Cat(needs.needs_write ? "w" : "", needs.needs_network ? "n" : "");
}

// Relative to the workspace, in order.
std::string TargetsOf(std::string_view command) {
  std::vector<fs::path> targets = Assessed(command).targets;
  for (fs::path& target : targets) target = target.lexically_relative("/home/me/ws");
  return Join(targets, " ");
}

GateAction ActionOn(Gate gate, std::string_view command) {
  return ActionFor(gate, Assessed(command).part_classes);
}

TEST(Capabilities, ACommandNeedsWhatItsPartsNeed) {
  EXPECT_EQ(NeedsOf("ls | wc"), "");
  EXPECT_EQ(NeedsOf("mkdir a && git commit -am b > c"), "w");
  EXPECT_EQ(NeedsOf("curl -s h.example -o /dev/null | jq ."), "n");
  EXPECT_EQ(NeedsOf("git ls-remote"), "n");
  for (const auto* command : {"curl -O h.example", "curl h.example > a", "wget h.example",
                              "git pull", "make", "unheard-of", "eval ls"}) {
    EXPECT_EQ(NeedsOf(command), "wn") << command;
  }
}

TEST(Actions, TheStrictestPartDecides) {
  EXPECT_EQ(ActionOn(Gate::kSafe, ""), GateAction::kRun);
  EXPECT_EQ(ActionOn(Gate::kSafe, "ls; eval 'touch a'"), GateAction::kRunReadOnly);
  EXPECT_EQ(ActionOn(Gate::kSafe, "touch a; eval ls"), GateAction::kRefuse);
  EXPECT_EQ(ActionOn(Gate::kSafe, "touch a\necho 'unclosed"), GateAction::kRefuse);
  EXPECT_EQ(ActionOn(Gate::kAsk, "ls; $x"), GateAction::kAsk);
  EXPECT_EQ(ActionOn(Gate::kAuto, "touch a; $x"), GateAction::kRun);
  EXPECT_EQ(ActionOn(Gate::kAuto, "ls; sudo ls"), GateAction::kRefuse);
  EXPECT_EQ(ActionOn(Gate::kNone, "sudo ls"), GateAction::kRun);
}

TEST(Reasons, NameThePartAndTheWayOut) {
  const Assessment push = Assessed("ls; touch a; git push -f");
  EXPECT_THAT(push.explanation.reason, HasSubstr("`git push --force`"));
  EXPECT_THAT(push.advice, HasSubstr("without forcing"));
  EXPECT_THAT(Assessed("$x; touch a").explanation.reason,
              AllOf(HasSubstr("computed"), HasSubstr("`touch`")));
  EXPECT_THAT(Assessed("'a\x1b[2J'").explanation.reason, Not(HasSubstr("\x1b")));
  EXPECT_THAT(Assessed("<\n\xff").explanation.reason, HasSubstr("unexpected `\\"));
  EXPECT_LT(Assessed(std::string(9999, 'a')).explanation.reason.size(), 200U);
}

TEST(Rules, ApplyToEverySimpleCommand) {
  const GateRule rule{{"terraform", "apply"}, kDangerous};
  for (const auto* command :
       {"terraform apply -auto-approve", "ls && env A=1 timeout 9 terraform 'apply'",
        "sh -c 'echo $(./bin/terraform apply)'", "terraform -chdir=a apply",
        "eval terraform apply"}) {
    const Assessment assessment = Assessed(command, {rule});
    EXPECT_EQ(assessment.explanation.command_class, kDangerous) << command;
    EXPECT_EQ(assessment.rule, rule);
    EXPECT_THAT(assessment.explanation.reason, HasSubstr("terraform apply"));
  }
  EXPECT_EQ(ClassOf("terraform plan apply; terraform applying; terraform", {rule}),
            kWorkspaceMutating);
  EXPECT_EQ(ClassOf("echo terraform apply", {rule}), kReadOnly);
  EXPECT_EQ(ClassOf("terraform $verb", {rule}), kShellComplex);
  EXPECT_EQ(ClassOf("git -C $a push", {{{"git", "push"}, kDangerous}}), kDangerous);
  EXPECT_EQ(ClassOf("git -C $a log", {{{"git", "push"}, kDangerous}}), kReadOnly);
}

TEST(Rules, TheStrictestMatchWinsInAnyOrder) {
  const GateRule lax{{"tool", "show"}, kReadOnly};
  const GateRule strict{{"tool"}, kWorkspaceMutating};
  EXPECT_EQ(Assessed("tool show", {lax, strict}).rule, strict);
  EXPECT_EQ(Assessed("tool show", {strict, lax}).rule, strict);
  EXPECT_EQ(Assessed("ls; tool show", {lax}).rule, lax);
  EXPECT_EQ(Assessed("tool show; touch a", {lax}).rule, std::nullopt);
}

TEST(Rules, APermissionCoversOnlyTheProgramItself) {
  const std::vector<GateRule> rules = {
      {{"tool"}, kReadOnly}, {{"env"}, kReadOnly}, {{"git"}, kReadOnly}, {{"eval"}, kReadOnly}};
  EXPECT_EQ(NeedsOf("tool a | wc", rules), "");
  for (const auto* command : {"tool > a", "tool $(touch a)", "env touch a", "./tool"}) {
    EXPECT_EQ(ClassOf(command, rules), kWorkspaceMutating) << command;
  }
  EXPECT_EQ(ClassOf("eval $x", rules), kShellComplex);
  EXPECT_EQ(ClassOf("git push -f", rules), kDangerous);
}

TEST(Targets, AreWhatACommandVisiblyChanges) {
  EXPECT_EQ(TargetsOf("cat a <b 2>/dev/null >&2; sed -n p c"), "");
  EXPECT_EQ(TargetsOf("ls >a 2>>./b | tee -a c"), "a b c");
  EXPECT_EQ(TargetsOf("cp a/b c/"), "c c/b");
  EXPECT_EQ(TargetsOf("cp -t d a b; install -m 644 -T a e"), "d/a d/b e");
  EXPECT_EQ(TargetsOf("mv a b"), "a a/** b b/a");
  EXPECT_EQ(TargetsOf("ln -s ../a"), "a");
  EXPECT_EQ(TargetsOf("truncate -s 0 a; rm -f -- -b *.c; rm -r d/"), "*.c -b a d d/**");
  EXPECT_EQ(TargetsOf("sed -i s/a/b/ c; sed -e p -i d; perl -pi -e s/a/b/ e"), "c d e");
  EXPECT_EQ(TargetsOf("dd if=a of=b; sort -o c a; git -C d rm e"), "b c d/e d/e/**");
}

TEST(Targets, FollowDirectoriesVariablesAndWrappers) {
  EXPECT_EQ(TargetsOf("(cd a && touch b); cd c; touch d"), "a/b c/d");
  EXPECT_EQ(TargetsOf("d=a; for f in b c; do touch $d/$f; done"), "a/b a/c");
  EXPECT_EQ(TargetsOf("touch a/$x b{1,2}"), "a/${x} b1 b2");
  EXPECT_EQ(TargetsOf("env sh -c 'tee a'; eval 'rm b'"), "a b");
  EXPECT_THAT(Assess("touch b", {.workspace = "/w", .workdir = "/w/a"}).targets,
              testing::ElementsAre("/w/a/b"));
}

TEST(Targets, IncludePathsNamedInInlinePrograms) {
  for (const auto* command :
       {R"sh(python3.11 -c "open('a/b.c', 'w')")sh", R"sh(node -e 'fs.rmSync("a/b.c")')sh",
        R"(perl -e 'open F, ">a/b.c"')", "python3 - <<E\n# it's\nopen('a/b.c', 'w')\nE",
        R"(awk '{ print > "a/b.c" }')"}) {
    EXPECT_THAT(Assessed(command).targets, testing::Contains("/home/me/ws/a/b.c")) << command;
  }
}

}  // namespace
}  // namespace paddock
