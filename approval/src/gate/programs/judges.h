// For the programs whose effect the table's columns cannot describe.
#pragma once

namespace paddock::gate {

class ProgramCall;

// builtins.cc
void JudgeCd(ProgramCall& call);
void JudgeDeclare(ProgramCall& call);
void JudgeRead(ProgramCall& call);
void JudgeUnset(ProgramCall& call);
void JudgeExpression(ProgramCall& call);
void JudgePrintf(ProgramCall& call);
void JudgeAlias(ProgramCall& call);

// runners.cc
void JudgeEnv(ProgramCall& call);
void JudgeXargs(ProgramCall& call);
void JudgeWatch(ProgramCall& call);
void JudgeFlock(ProgramCall& call);
void JudgeEval(ProgramCall& call);
void JudgeTrap(ProgramCall& call);
void JudgeSource(ProgramCall& call);
void JudgeShell(ProgramCall& call);
void JudgeInterpreter(ProgramCall& call);

// files.cc
void ChangesEachOperand(ProgramCall& call);
void ChangesSecondOperand(ProgramCall& call);
void JudgeRm(ProgramCall& call);
void JudgeMkdir(ProgramCall& call);
void JudgeMktemp(ProgramCall& call);
void JudgeCopy(ProgramCall& call);
void JudgeRsync(ProgramCall& call);
void JudgeDd(ProgramCall& call);
void JudgeOwnership(ProgramCall& call);
void JudgeCompressor(ProgramCall& call);
void JudgeTar(ProgramCall& call);
void JudgeFind(ProgramCall& call);

// system.cc
void JudgeSystemctl(ProgramCall& call);
void JudgeMount(ProgramCall& call);
void JudgeDate(ProgramCall& call);
void JudgeHostname(ProgramCall& call);
void JudgeIp(ProgramCall& call);
void JudgeTransfer(ProgramCall& call);

// Each in a file of its own.
void JudgeAwk(ProgramCall& call);
void JudgeGit(ProgramCall& call);
void JudgeSed(ProgramCall& call);

}  // namespace paddock::gate
