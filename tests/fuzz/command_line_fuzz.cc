// The program's command line, and the commands that it offers for pasting. Each line of the input
// is one word. Nothing is run.
#include <paddock/text.h>

#include "approval/src/shell/syntax.h"
#include "tests/fuzz/fuzz.h"
#include "tools/paddock/base/quoting.h"
#include "tools/paddock/cli/command_line.h"
#include "tools/paddock/cli/help.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli {
namespace {

std::vector<std::string> AsTheShellReads(const std::string& command) {
  shell::Budget budget;
  const shell::ParsedScript parsed = shell::ParseScript(command, budget);
  FUZZ_CHECK(parsed.error.empty() && parsed.script.size() == 1);
  std::vector<std::string> words;
  for (const shell::Word& word : parsed.script[0].commands.at(0).words) {
    FUZZ_CHECK(word.expansions.empty() && !word.wildcard && !word.braces);
    words.push_back(word.text);
  }
  return words;
}

FUZZ_TARGET(command_line, input) {
  constexpr size_t kMaxBytes = 8192;  // Well within what the shell parser reads.
  const auto lines = Lines(input.substr(0, std::min(input.find('\0'), kMaxBytes)));
  const std::vector<std::string> words(lines.begin(), lines.end());
  if (!words.empty()) {
    const std::string command = ShellCommand(words);
    FUZZ_CHECK(PrintableLines(command) == command && AsTheShellReads(command) == words);
  }

  const ParsedLine line = ParseLine(AllTopics(), words);
  FUZZ_CHECK(line.operation == FindCommand(AllTopics(), line.command) &&
             !HelpText(AllTopics(), line.command, -1).empty());
  FUZZ_CHECK(line.unfinished == nullptr || !line.problem.empty());
  if (!line.problem.empty() || line.operation == nullptr) return;
  if (!CheckArguments(*line.operation, line.arguments, In::kCli)) return;

  const std::vector<std::string> offered = WordsFor(AllTopics(), line.command, line.arguments);
  const ParsedLine pasted = ParseLine(AllTopics(), offered);
  FUZZ_CHECK(pasted.problem.empty() && pasted.operation == line.operation);
  FUZZ_CHECK(CheckArguments(*pasted.operation, pasted.arguments, In::kCli));
  FUZZ_CHECK(WordsFor(AllTopics(), pasted.command, pasted.arguments) == offered);
}

}  // namespace
}  // namespace paddock::cli
