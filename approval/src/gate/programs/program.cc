#include "approval/src/gate/programs/program.h"

#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/queries.h"
#include "approval/src/gate/walk/rules.h"
#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {
namespace {

void ApplyEffect(ProgramCall& call) {
  const Program& program = call.program();
  switch (program.effect) {
    case Habit::kAnything:
      return call.RunsUnknownCode("may change files and use the network");
    case Habit::kReads:
      return;
    case Habit::kWrites:
      if (program.names_changes && call.ChangesOnlyScratch()) return;
      return call.Writes();
    case Habit::kConnects:
      return call.Connects();
    case Habit::kWraps:
      if (call.operands().size() <= program.own_operands) return;
      return call.walker().Run(call.operands().subspan(program.own_operands));
    case Habit::kObscures:
      return call.Obscure("can change what other words run");
    case Habit::kPrivilege:
      return call.Endangers(Danger::kPrivilege);
    case Habit::kDisks:
      return call.Endangers(Danger::kDisks);
    case Habit::kPower:
      return call.Endangers(Danger::kPower);
  }
}

Judgement JudgeKnown(ProgramCall call) {
  if (IsQuery(call)) return Judgement::Reads();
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
  return std::move(call.judgement());
}

Judgement JudgeProgram(Args command, Walker& walker) {
  const Arg& path = command.front();
  if (path.downloaded) return Judgement::Dangerous(Danger::kDownload, "a substitution");
  if (path.computed || path.wildcard) {
    return Judgement::Obscure("a program's name is computed as the command runs");
  }
  // A project's own ./install is not the system's, but .venv/bin/python is a Python.
  const bool system = IsSystemProgram(path.text);
  const std::string_view name = BaseName(path.text);
  const bool installed = system || path.text.find("bin/") != std::string::npos;
  const Program* program = installed ? FindProgram(name) : nullptr;
  Judgement judgement = Judgement::Reads();
  if (program != nullptr)
    judgement = JudgeKnown(ProgramCall(name, command.subspan(1), *program, walker));
  if (program == nullptr || !system) {
    judgement.Include(Judgement::RunsUnknownCode(Cat(Cited(path.text), " is not a known program")));
  }
  return judgement;
}

}  // namespace

Judgement JudgeCommand(Args command, Walker& walker) {
  Judgement judgement = JudgeProgram(command, walker);
  const std::vector<GateRule>& rules = walker.context().rules;
  if (rules.empty()) return judgement;
  if (BaseName(command.front().text) != "git") {
    ApplyRules(rules, command, judgement);
    return judgement;
  }
  // A rule for `git push` is also meant for `git -C lib push`.
  const ProgramCall git("git", command.subspan(1), *FindProgram("git"), walker);
  std::vector<Arg> plain = {command.front()};
  plain.insert(plain.end(), git.operands().begin(), git.operands().end());
  Judgement without_options = judgement;
  ApplyRules(rules, plain, without_options);
  ApplyRules(rules, command, judgement);
  if (without_options.command_class > CommandClass::kReadOnly && without_options.rule != nullptr) {
    judgement.Include(std::move(without_options));
  }
  return judgement;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view WithoutVersion(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789.-") + 1);
}

bool IsSystemProgram(std::string_view path) {
  const std::string_view directory = path.substr(0, path.rfind('/') + 1);
  return directory.empty() ||
         InList(directory, "/bin/ /usr/bin/ /usr/local/bin/ /sbin/ /usr/sbin/ /opt/homebrew/bin/");
}

}  // namespace paddock::gate
