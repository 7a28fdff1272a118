#include "approval/src/gate/programs/program.h"

#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/walk/rules.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

void ApplyEffect(Call& call) {
  const Program& program = call.program();
  switch (program.effect) {
    case Effect::kAnything:
      return call.RunsUnknownCode("may change files and use the network");
    case Effect::kReads:
      return;
    case Effect::kWrites:
      return call.Writes();
    case Effect::kConnects:
      return call.Connects();
    case Effect::kWraps:
      if (call.operands().size() <= program.own_operands) return;
      return call.walker().Run(call.operands().subspan(program.own_operands));
    case Effect::kObscures:
      return call.Obscure("can change what other words run");
    case Effect::kPrivilege:
      return call.Endangers(Danger::kPrivilege);
    case Effect::kDisks:
      return call.Endangers(Danger::kDisks);
    case Effect::kPower:
      return call.Endangers(Danger::kPower);
  }
}

bool OnlyAsksAboutItself(const Call& call) {
  return call.program().effect < Effect::kObscures && call.args().size() == 1 &&
         InList(call.args().front().text, "--version --help");
}

Verdict JudgeKnown(Call call) {
  if (OnlyAsksAboutItself(call)) return Verdict::Reads();
  const Program& program = call.program();
  const Options& options = call.options();
  for (const Arg& file : options.Values(program.outputs)) {
    if (file.text != "-") call.Changes(file);
  }
  if (options.Has(program.writes_with)) call.Writes("is given an option that changes files");
  if (options.Has(program.runs_with)) call.RunsUnknownCode("is given another program to run");
  const std::string_view first = options.Operand(0);
  if (!options.Has(program.reads_with) &&
      (first.starts_with('-') || !InList(first, program.reads_with))) {
    if (program.judge != nullptr) program.judge(call);
    ApplyEffect(call);
  }
  return std::move(call.verdict());
}

Verdict JudgeProgram(Args command, Walker& walker) {
  const Arg& path = command.front();
  if (path.downloaded) return Verdict::Dangerous(Danger::kDownload, "a substitution");
  if (path.computed || path.wildcard) {
    return Verdict::Obscure("a program's name is computed as the command runs");
  }
  // A project's own ./install is not the system's, but .venv/bin/python is a Python.
  const bool system = IsSystemProgram(path.text);
  const std::string_view name = BaseName(path.text);
  const bool installed = system || path.text.find("bin/") != std::string::npos;
  const Program* program = installed ? FindProgram(name) : nullptr;
  Verdict verdict = Verdict::Reads();
  if (program != nullptr) verdict = JudgeKnown(Call(name, command.subspan(1), *program, walker));
  if (program == nullptr || !system) {
    verdict.Include(Verdict::RunsUnknownCode(Cat(Cited(path.text), " is not a known program")));
  }
  return verdict;
}

}  // namespace

Verdict JudgeCommand(Args command, Walker& walker) {
  Verdict verdict = JudgeProgram(command, walker);
  const std::vector<GateRule>& rules = walker.context().rules;
  if (rules.empty()) return verdict;
  if (BaseName(command.front().text) != "git") {
    ApplyRules(rules, command, verdict);
    return verdict;
  }
  // A rule for `git push` is also meant for `git -C lib push`.
  const Call git("git", command.subspan(1), *FindProgram("git"), walker);
  std::vector<Arg> plain = {command.front()};
  plain.insert(plain.end(), git.operands().begin(), git.operands().end());
  Verdict without_options = verdict;
  ApplyRules(rules, plain, without_options);
  ApplyRules(rules, command, verdict);
  if (without_options.command_class > CommandClass::kReadOnly && without_options.rule != nullptr) {
    verdict.Include(std::move(without_options));
  }
  return verdict;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsSystemProgram(std::string_view path) {
  const std::string_view directory = path.substr(0, path.rfind('/') + 1);
  return directory.empty() ||
         InList(directory, "/bin/ /usr/bin/ /usr/local/bin/ /sbin/ /usr/sbin/ /opt/homebrew/bin/");
}

}  // namespace paddock::gate
