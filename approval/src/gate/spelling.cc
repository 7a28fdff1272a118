#include "approval/src/gate/spelling.h"

#include <algorithm>
#include <cctype>

#include "approval/src/gate/programs/program.h"
#include "approval/src/shell/syntax.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock {
namespace {

bool IsPlainWord(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return (byte < 0x80 && std::isalnum(byte) != 0) || Contains(std::string_view("_-+./:,@%"), c);
  });
}

void AppendSpelling(std::string& spelling, std::string_view word) {
  while (word.size() > 1 && word.ends_with('/')) word.remove_suffix(1);
  while (word.starts_with("./")) word.remove_prefix(word.find_first_not_of('/', 1));
  if (word.empty()) return;
  if (!spelling.empty()) spelling += ' ';
  spelling += word;
}

// The first word of the first simple command that has one.
const shell::Word* FirstProgramWord(const shell::Script& script) {
  for (const shell::Pipeline& pipeline : script) {
    for (const shell::ParsedCommand& command : pipeline.commands) {
      if (command.kind == shell::ParsedCommand::Kind::kFunction) continue;
      if (command.kind == shell::ParsedCommand::Kind::kSimple && !command.words.empty()) {
        return &command.words.front();
      }
      if (const shell::Word* word = FirstProgramWord(command.body)) return word;
    }
  }
  return nullptr;
}

}  // namespace

// Goes by characters and not by the parser's tree, so that bad syntax has a spelling too.
std::string CanonicalSpelling(std::string_view command) {
  constexpr std::string_view kOperators = ";&|<>()\n";
  command = Trim(command);
  std::string spelling;
  std::string word;
  for (size_t at = 0; at < command.size(); ++at) {
    char c = command[at];
    if (c == '\\' && at + 1 < command.size() &&
        Contains(std::string_view(" \n"), command[at + 1])) {
      c = ' ';
      ++at;
    }
    if (c == '\'' || c == '"') continue;
    if (c != ' ' && c != '\t' && !Contains(kOperators, c)) {
      word += c;
      continue;
    }
    AppendSpelling(spelling, word);
    word.clear();
    const bool blank_line = c == '\n' && spelling.ends_with('\n');
    if (Contains(kOperators, c) && !blank_line) AppendSpelling(spelling, {&c, 1});
  }
  AppendSpelling(spelling, word);
  return spelling;
}

std::string ProgramName(std::string_view command) {
  constexpr size_t kLongestName = 255;
  shell::Budget budget;
  const shell::ParsedScript parsed = shell::ParseScript(command, budget);
  const shell::Word* word = FirstProgramWord(parsed.script);
  if (word == nullptr) return {};
  const std::string_view name = gate::BaseName(word->text);
  const size_t start = word->text.size() - name.size();
  const bool computed = !word->expansions.empty() && word->expansions.back().offset >= start;
  const bool named = IsPlainWord(name) || name == "[";
  return computed || !named || name.size() > kLongestName ? std::string() : std::string(name);
}

std::string ShellQuote(std::string_view word) {
  // These would not be read as a plain word at the start of a command.
  constexpr std::string_view kReserved =
      "case coproc do done elif else esac fi for function if in select then time until while";
  if (IsPlainWord(word) && !InList(word, kReserved)) return std::string(word);
  return Cat("'", Join(Split(word, '\''), "'\\''"), "'");
}

}  // namespace paddock
