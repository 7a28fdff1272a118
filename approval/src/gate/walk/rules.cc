#include "approval/src/gate/walk/rules.h"

#include "approval/src/gate/programs/program.h"
#include "events/src/base/strings.h"

namespace paddock::gate {
namespace {

enum class RuleMatch { kNo, kPerhaps, kYes };

// A rule that permits matches only the words that it names. One that restricts also matches the
// program in any directory, and with options between the words.
RuleMatch MatchRule(const GateRule& rule, Args command) {
  if (rule.prefix.empty()) return RuleMatch::kNo;
  const bool restricts = rule.command_class != CommandClass::kReadOnly;
  const std::string& program = command.front().text;
  const bool by_name = restricts || IsSystemProgram(program);
  if (program != rule.prefix.front() && !(by_name && BaseName(program) == rule.prefix.front())) {
    return RuleMatch::kNo;
  }
  size_t matched = 1;
  bool after_option = false;  // Then a computed word is taken for that option's value.
  for (const Arg& arg : command.subspan(1)) {
    if (matched == rule.prefix.size()) break;
    if (arg.text == rule.prefix[matched]) {
      ++matched;
    } else if (!arg.IsKnown() && rule.prefix[matched].starts_with(arg.text.substr(0, arg.known))) {
      return after_option ? RuleMatch::kNo : RuleMatch::kPerhaps;
    } else if (!restricts || !arg.text.starts_with('-')) {
      return RuleMatch::kNo;
    }
    after_option = arg.text.starts_with('-');
  }
  return matched == rule.prefix.size() ? RuleMatch::kYes : RuleMatch::kNo;
}

std::string RuleName(const GateRule& rule) {
  return Cat("the operator's rule for ", Cited(Join(rule.prefix, " ")));
}

}  // namespace

void ApplyRules(const std::vector<GateRule>& rules, Args command, Judgement& judgement) {
  const GateRule* strictest = nullptr;
  for (const GateRule& rule : rules) {
    const RuleMatch match = MatchRule(rule, command);
    if (match == RuleMatch::kPerhaps && rule.command_class > CommandClass::kWorkspaceMutating) {
      judgement.Include(
          Judgement::Obscure(Cat("a computed argument may fall under ", RuleName(rule))));
    }
    if (match == RuleMatch::kYes && (!strictest || rule.command_class > strictest->command_class)) {
      strictest = &rule;
    }
  }
  if (strictest == nullptr) return;
  const CommandClass ruled = strictest->command_class;
  if (judgement.command_class > std::max(ruled, CommandClass::kWorkspaceMutating)) return;
  if (judgement.command_class != ruled) {
    judgement.needs_write = judgement.needs_network = ruled != CommandClass::kReadOnly;
  }
  judgement.command_class = ruled;
  judgement.reason = Cat(RuleName(*strictest), " makes it ", ruled);
  judgement.advice = "Do not reword the command to get round the rule. Ask the user to run it.";
  judgement.rule = strictest;
}

}  // namespace paddock::gate
