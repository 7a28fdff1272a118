// awk only reads unless its program redirects output, opens a pipe or calls system().
#include <cctype>

#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

bool IsAwkNameChar(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Takes a name, a string, a regular expression or an operator off the front of `rest`.
std::string_view TakeAwkToken(std::string_view& rest, bool after_value) {
  const char first = rest.front();
  size_t size = InList(rest.substr(0, 2), "|| >= \\\n") ? std::min<size_t>(rest.size(), 2) : 1;
  if (IsAwkNameChar(first)) {
    while (size < rest.size() && IsAwkNameChar(rest[size])) ++size;
  } else if (first == '#') {
    size = rest.find('\n');
  } else if (first == '"' || (first == '/' && !after_value)) {
    while (size < rest.size() && rest[size] != first) size += rest[size] == '\\' ? 2 : 1;
    ++size;
  }
  const std::string_view token = rest.substr(0, size);
  rest.remove_prefix(token.size());
  return token;
}

// After a value a slash divides, and elsewhere it starts a regular expression.
bool EndsAwkValue(std::string_view token, std::string_view previous) {
  if (IsAwkNameChar(token.front())) return !InList(token, "print printf return in else do");
  if (token == "+" || token == "-") return token == previous;
  return token == ")" || token == "]" || (token.size() > 1 && !InList(token, "|| >="));
}

void ReadAwkProgram(ProgramCall& call, std::string_view rest) {
  std::string_view previous;
  bool after_value = false;
  bool printing = false;  // In a print statement, where > outside parentheses redirects.
  int parentheses = 0;
  while (!rest.empty()) {
    const std::string_view token = TakeAwkToken(rest, after_value);
    if (InList(token, "\t \\\n") || token == " " || token.starts_with('#')) continue;
    if (token == "system" || token == "|" || token == "@" || token.starts_with("\"/inet")) {
      call.RunsUnknownCode("has a program that runs commands");
    } else if (token == "print" || token == "printf") {
      printing = true;
      parentheses = 0;
    } else if (token == ";" || token == "}" || (token == "\n" && after_value)) {
      printing = false;
    } else if (printing && parentheses <= 0 && previous == ">" && token != ">") {
      const bool named = token.size() > 2 && token.front() == '"';
      call.Changes(named ? Arg{.text = std::string(token.substr(1, token.size() - 2))}
                         : Arg::Unknown());
    }
    if (token == "(") ++parentheses;
    if (token == ")") --parentheses;
    after_value = EndsAwkValue(token, previous);
    previous = token;
  }
}

}  // namespace

void JudgeAwk(ProgramCall& call) {
  std::vector<Arg> programs = call.options().Values(call.program().code);
  Args files = call.operands();
  if (programs.empty() && !files.empty() && !call.options().Has("-f -E --file --exec")) {
    programs.push_back(files.front());
    files = files.subspan(1);
  }
  for (const Arg& program : programs) {
    if (!program.IsKnown() && program.Filled("").empty()) call.Obscure("has a computed program");
    ReadAwkProgram(call, program.Filled("1"));
  }
  const std::vector<Arg> libraries = call.options().Values("-i --include");
  if (libraries.empty() || !libraries.front().text.starts_with("inplace")) return;
  for (const Arg& file : files) call.Changes(file);
}

}  // namespace paddock::gate
