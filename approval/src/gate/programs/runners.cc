// Wrappers, shells and interpreters.
#include <algorithm>
#include <cctype>

#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

bool NamesStandardInput(std::string_view path) {
  return InList(path, "- /dev/stdin /dev/fd/0 /proc/self/fd/0");
}

bool IsPathChar(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte > 0x7f || std::isalnum(byte) != 0 || Contains(std::string_view("_-./+@"), c);
}

// Whether an inline program reads or writes a path cannot be told, so each one counts as changed.
// The text between any two quotes is tried, which an apostrophe in a comment cannot upset.
void ChangesPathsNamedIn(ProgramCall& call, std::string_view code) {
  constexpr std::string_view kQuotes = "'\"`";
  const auto note = [&](std::string_view path) {
    const bool plausible = path.size() < 1024 && path.find_first_not_of("./ ") != std::string::npos;
    // The judgement is dropped: to mention a device is not to overwrite it.
    if (plausible) call.walker().WriteTo({.text = std::string(path)}, {}, PathUse::kMention);
  };
  for (size_t open = code.find_first_of(kQuotes); open != std::string_view::npos;) {
    const size_t close = code.find_first_of(kQuotes, open + 1);
    if (close == std::string_view::npos) return;
    const std::string_view quoted = code.substr(open + 1, close - open - 1);
    open = close;
    const bool spaced =
        std::ranges::all_of(quoted, [](char c) { return c == ' ' || IsPathChar(c); });
    if (spaced) note(quoted);
    for (const auto* start = quoted.begin(); start != quoted.end();) {
      const auto* end = std::find_if_not(start, quoted.end(), IsPathChar);
      const std::string_view word(start, end);
      if (word.find_first_of("./") != std::string_view::npos) note(word);
      start = std::find_if(end, quoted.end(), IsPathChar);
    }
  }
}

void RunsStandardInput(ProgramCall& call, bool exact) {
  const Input input = call.walker().input();
  if (input.downloaded && input.text == nullptr) return call.Endangers(Danger::kDownload);
  if (input.text == nullptr) return call.Obscure("runs whatever its input holds");
  call.RunsScript(*input.text, exact);
}

}  // namespace

void JudgeEnv(ProgramCall& call) {
  if (std::vector<Arg> line = call.options().Values("-S --split-string"); !line.empty()) {
    line.insert(line.end(), call.operands().begin(), call.operands().end());
    return call.RunsScript(JoinArgs(line), /*exact=*/false);
  }
  Args command = call.operands();
  for (; !command.empty(); command = command.subspan(1)) {
    const Arg& word = command.front();
    if (word.text == "-") continue;
    if (word.text.find('=') >= word.known) break;
    call.walker().Assign(word, /*persists=*/false);
  }
  call.walker().scope().InSubshell([&] {
    for (const Arg& directory : call.options().Values("-C --chdir")) call.walker().Enter(directory);
    call.walker().Run(command);
  });
}

void JudgeXargs(ProgramCall& call) {
  if (call.operands().empty()) return;
  Arg item = Arg::Unknown();
  item.downloaded = call.walker().input().downloaded;
  std::vector<Arg> command(call.operands().begin(), call.operands().end());
  const std::vector<Arg> placeholders = call.options().Values("-I -i --replace");
  if (placeholders.empty()) {
    command.push_back(item);
  } else {
    const std::string& placeholder = placeholders.back().text;
    for (Arg& arg : command) arg = arg.With(placeholder.empty() ? "{}" : placeholder, item);
  }
  call.walker().Run(command);
}

void JudgeWatch(ProgramCall& call) {
  if (call.options().Has("-x --exec")) return call.walker().Run(call.operands());
  call.walker().scope().InSubshell([&] { call.RunsScript(JoinArgs(call.operands()), true); });
}

void JudgeFlock(ProgramCall& call) {
  if (call.operands().size() < 2) return;
  const Args command = call.operands().subspan(1);
  if (!InList(command.front().text, "-c --command")) return call.walker().Run(command);
  call.walker().scope().InSubshell([&] { call.RunsScript(command.back(), /*exact=*/true); });
}

void JudgeEval(ProgramCall& call) { call.RunsScript(JoinArgs(call.args()), /*exact=*/false); }

void JudgeTrap(ProgramCall& call) {
  if (call.operands().size() < 2 || call.options().Operand(0) == "-") return;
  call.walker().scope().InSubshell([&] { call.RunsScript(call.operands().front(), true); });
}

void JudgeSource(ProgramCall& call) {
  call.Obscure("runs a file's commands in this shell");
  if (call.operands().empty()) return;
  if (call.operands().front().downloaded) call.Endangers(Danger::kDownload);
  if (NamesStandardInput(call.options().Operand(0))) RunsStandardInput(call, /*exact=*/false);
}

void JudgeShell(ProgramCall& call) {
  const Options& options = call.options();
  const Args operands = call.operands();
  const bool like_bash = !InList(call.name(), "fish csh tcsh");
  if (options.Operand(0).starts_with('+')) return call.Obscure("has options that are not known");
  if (options.Has("-n") && !options.Has("-i")) return;  // It only checks the syntax.
  Scope& scope = call.walker().scope();
  scope.InSubshell([&] {
    if (options.Has("-c")) {
      for (size_t i = 1; i < std::min<size_t>(operands.size(), 11); ++i) {
        scope.Set(Cat(i - 1), operands[i]);
      }
      if (operands.size() == 3) scope.Set("@", operands.back());
      if (!operands.empty()) call.RunsScript(operands.front(), like_bash);
    } else if (operands.empty() || options.Has("-s") || NamesStandardInput(options.Operand(0))) {
      RunsStandardInput(call, like_bash);
    } else if (operands.front().downloaded) {
      call.Endangers(Danger::kDownload);
    } else if (options.Operand(0).starts_with("/dev/fd/")) {
      call.Obscure("runs another command's output");
    } else {
      call.RunsUnknownCode(Cat("runs the script ", Cited(options.Operand(0))));
    }
  });
}

void JudgeInterpreter(ProgramCall& call) {
  const Options& options = call.options();
  const Input& input = call.walker().input();
  std::vector<Arg> programs = options.Values(call.program().code);
  const bool module = call.name().starts_with("py") && options.Has("-m");
  if (programs.empty() && !module) {
    const bool from_input = call.operands().empty() || NamesStandardInput(options.Operand(0));
    if (from_input && input.text != nullptr) {
      programs.push_back(*input.text);
    } else if (from_input ? input.downloaded : call.operands().front().downloaded) {
      call.Endangers(Danger::kDownload);
    }
  }
  for (const Arg& program : programs) {
    if (program.downloaded && program.known == 0) call.Endangers(Danger::kDownload);
    if (call.walker().Afford(program.text.size())) ChangesPathsNamedIn(call, program.text);
  }
  if (InList("-i?", call.program().valued) && options.Has("-i")) ChangesEachOperand(call);
}

}  // namespace paddock::gate
