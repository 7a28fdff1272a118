// The builtins that change the directory, variables or the meaning of names.
#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"

namespace paddock::gate {
namespace {

void SetToUnknown(ProgramCall& call, Arg name) {
  name.text += '=';
  name.Append(Arg::Unknown());
  name.downloaded = call.walker().input().downloaded;
  call.walker().Assign(name, /*persists=*/true);
}

}  // namespace

void JudgeCd(ProgramCall& call) {
  Walker& walker = call.walker();
  if (call.name() == "popd" || call.options().Operand(0) == "-")
    return walker.scope().EnterPrevious();
  walker.Enter(call.operands().empty() ? Arg{.text = "~", .known = 0} : call.operands().front());
}

void JudgeDeclare(ProgramCall& call) {
  if (call.name() != "export" && call.options().Has("-n")) {
    call.Obscure("makes one variable stand for another");
  }
  for (const Arg& operand : call.operands()) {
    if (operand.IsKnown() && operand.text.find('=') == std::string::npos) continue;
    call.walker().Assign(operand, /*persists=*/true);
  }
}

void JudgeRead(ProgramCall& call) {
  for (const Arg& name : call.operands()) SetToUnknown(call, name);
  for (const Arg& name : call.options().Values("-a")) SetToUnknown(call, name);
}

void JudgeUnset(ProgramCall& call) {
  for (const Arg& name : call.operands()) {
    call.walker().CheckSubscript(name);
    call.walker().scope().Unset(name.text);
  }
}

void JudgeExpression(ProgramCall& call) {
  for (const Arg& arg : call.args()) call.walker().CheckSubscript(arg);
}

void JudgePrintf(ProgramCall& call) {
  for (const Arg& name : call.options().Values("-v")) SetToUnknown(call, name);
}

void JudgeAlias(ProgramCall& call) {
  for (const Arg& operand : call.operands()) {
    const size_t equals = operand.text.find('=');
    if (equals != std::string::npos || !operand.IsKnown()) {
      call.RunsScript(operand.From(equals + 1), /*exact=*/false);
    }
  }
}

}  // namespace paddock::gate
