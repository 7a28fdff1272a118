// sed only reads unless it has -i, or its script writes a file or runs a command.
#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"
#include "events/src/base/strings.h"

namespace paddock::gate {
namespace {

class SedScript {
 public:
  SedScript(std::string_view text, ProgramCall& call) : rest_(text), call_(&call) {}

  // False if some of the script was not understood.
  bool Read() {
    for (Skip(" \t\n;{}"); !rest_.empty(); Skip(" \t\n;{}")) {
      if (!SkipAddresses() || !ReadCommand()) return false;
    }
    return true;
  }

 private:
  void Skip(std::string_view set) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(set), rest_.size()));
  }

  std::string_view TakeUntil(std::string_view set) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(set));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // NUL at the end.
  char Next() {
    if (rest_.empty()) return '\0';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  bool SkipPast(char delimiter, bool regex) {
    while (!rest_.empty()) {
      const char c = Next();
      if (c == delimiter) return true;
      if (c == '\\') Next();
      if (c == '[' && regex) SkipBracket();
    }
    return false;
  }

  void SkipBracket() {
    if (rest_.starts_with('^')) Next();
    if (rest_.starts_with(']')) Next();
    for (char c = Next(); c != ']' && c != '\0'; c = Next()) {
      if (c == '[' && rest_.starts_with(':')) SkipPast(']', /*regex=*/false);
    }
  }

  bool SkipAddresses() {
    constexpr std::string_view kLineAddress = "0123456789$,~+!IM \t";
    for (Skip(kLineAddress); rest_.starts_with('/') || rest_.starts_with('\\');
         Skip(kLineAddress)) {
      if (rest_.starts_with('\\')) Next();
      if (!SkipPast(Next(), /*regex=*/true)) return false;
    }
    return true;
  }

  bool ReadCommand() {
    const char command = Next();
    const auto is = [command](std::string_view set) { return Contains(set, command); };
    if (is("sy")) {
      const char delimiter = Next();
      if (!SkipPast(delimiter, command == 's') || !SkipPast(delimiter, false)) return false;
      Skip("gpiImM0123456789");  // The flags e and w are then read as the commands that they match.
    } else if (is("wW")) {
      call_->Changes({.text = std::string(Trim(TakeUntil("\n")))});
    } else if (is("e")) {
      call_->RunsUnknownCode("has an e in its script, which runs a command");
      TakeUntil("\n");
    } else if (is("aic")) {
      SkipPast('\n', /*regex=*/false);
    } else if (is("#rR")) {
      TakeUntil("\n");
    } else if (is(":btTv")) {
      Skip(" \t");
      TakeUntil(" \t;\n");
    } else if (is("lqQ")) {
      Skip(" 0123456789");
    } else {
      return is("{=dDFgGhHnNpPxz");
    }
    return true;
  }

  std::string_view rest_;
  ProgramCall* call_;
};

}  // namespace

void JudgeSed(ProgramCall& call) {
  const Options& options = call.options();
  std::vector<Arg> scripts = options.Values(call.program().code);
  Args files = call.operands();
  const bool in_place = options.Has("-i -I --in-place");
  // BSD's -i takes its suffix as a word of its own.
  if (in_place && !files.empty() && files.front().text.empty()) files = files.subspan(1);
  if (options.Has("-f --file")) {
    call.RunsUnknownCode("runs a script from a file");
  } else if (scripts.empty() && !files.empty()) {
    scripts.push_back(files.front());
    files = files.subspan(1);
  }
  std::string text;
  // A variable in a script is taken for a line number or a piece of a pattern.
  for (const Arg& script : scripts) text += script.Filled("1") + '\n';
  if (!SedScript(text, call).Read()) call.Obscure("has a script that cannot be read");
  if (!in_place) return;
  for (const Arg& file : files) call.Changes(file);
  call.Writes("edits files in place");
}

}  // namespace paddock::gate
