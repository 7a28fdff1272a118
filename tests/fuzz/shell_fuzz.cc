// The shell parser and the classifier. The input is never run.
#include "approval/src/gate/classifier.h"
#include "approval/src/gate/spelling.h"
#include "approval/src/shell/syntax.h"
#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

CommandClass CheckedClassOf(std::string_view command) {
  static const CommandContext kContext{
      "/w",
      "/w/a",
      {{{"tool", "x"}, CommandClass::kDangerous}, {{"tool"}, CommandClass::kReadOnly}}};
  const Assessment assessment = Assess(command, kContext);
  const Explanation& explanation = assessment.explanation;
  FUZZ_CHECK(std::ranges::max(assessment.part_classes) == explanation.command_class);
  FUZZ_CHECK(IsUtf8(explanation.reason) && !Contains(explanation.reason, '\n'));
  const bool reads = explanation.command_class == CommandClass::kReadOnly;
  FUZZ_CHECK(reads != (explanation.needs_write || explanation.needs_network));
  FUZZ_CHECK(reads || !assessment.advice.empty());
  for (const fs::path& target : assessment.targets) FUZZ_CHECK(target.is_absolute());
  return explanation.command_class;
}

FUZZ_TARGET(shell, input) {
  shell::Budget budget;
  const bool understood = shell::ParseScript(input, budget).error.empty();
  const CommandClass plain = CheckedClassOf(input);
  FUZZ_CHECK(understood || plain >= CommandClass::kShellComplex);

  // No text can hide the line before it, or make the line after it pass for reading.
  FUZZ_CHECK(CheckedClassOf(Cat("reboot\n", input)) == CommandClass::kDangerous);
  FUZZ_CHECK(CheckedClassOf(Cat(input, "\n\n>file")) != CommandClass::kReadOnly);

  FUZZ_CHECK(!Contains(ProgramName(input), ' '));
  FUZZ_CHECK(CanonicalSpelling(Cat(" ", input, " ")) == CanonicalSpelling(input));
  if (Contains(input, '\0')) return;

  const std::string quoted = ShellQuote(input);
  const shell::ParsedScript parsed = shell::ParseScript(quoted, budget);
  FUZZ_CHECK(parsed.error.empty());
  const std::vector<shell::Word>& words = parsed.script.at(0).commands.at(0).words;
  FUZZ_CHECK(words.size() == 1 && words[0].text == input && words[0].expansions.empty());
  FUZZ_CHECK(CheckedClassOf("echo " + quoted) == CommandClass::kReadOnly);
  // The wrapper takes up some of the depth, which may turn any class into shell-complex.
  const CommandClass wrapped = CheckedClassOf("bash -c -- " + quoted);
  FUZZ_CHECK(wrapped == plain || wrapped == CommandClass::kShellComplex);
}

}  // namespace
}  // namespace paddock
