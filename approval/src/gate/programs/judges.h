// For the programs whose effect the table's columns cannot describe.
#pragma once

namespace paddock::gate {

class Call;

// builtins.cc
void JudgeCd(Call& call);
void JudgeDeclare(Call& call);
void JudgeRead(Call& call);
void JudgeUnset(Call& call);
void JudgeExpression(Call& call);
void JudgePrintf(Call& call);
void JudgeAlias(Call& call);

// runners.cc
void JudgeEnv(Call& call);
void JudgeXargs(Call& call);
void JudgeWatch(Call& call);
void JudgeFlock(Call& call);
void JudgeEval(Call& call);
void JudgeTrap(Call& call);
void JudgeSource(Call& call);
void JudgeShell(Call& call);
void JudgeInterpreter(Call& call);

// files.cc
void ChangesEachOperand(Call& call);
void ChangesSecondOperand(Call& call);
void JudgeRm(Call& call);
void JudgeCopy(Call& call);
void JudgeRsync(Call& call);
void JudgeDd(Call& call);
void JudgeOwnership(Call& call);
void JudgeCompressor(Call& call);
void JudgeTar(Call& call);
void JudgeFind(Call& call);

// system.cc
void JudgeSystemctl(Call& call);
void JudgeMount(Call& call);
void JudgeDate(Call& call);
void JudgeHostname(Call& call);
void JudgeIp(Call& call);
void JudgeTransfer(Call& call);

// Each in a file of its own.
void JudgeAwk(Call& call);
void JudgeGit(Call& call);
void JudgeSed(Call& call);

}  // namespace paddock::gate
