// What the gate knows of programs.
#pragma once

#include <string_view>

#include "approval/src/gate/walk/arg.h"
#include "approval/src/gate/walk/judgement.h"

namespace paddock::gate {

class ProgramCall;
class Walker;

// What a program does unless its arguments say otherwise.
enum class Habit {
  kAnything,  // It runs code that the gate cannot see: a build, a script, a package's hooks.
  kReads,
  kWrites,    // Files, but not the network.
  kConnects,  // The network, but no files.
  kWraps,     // It runs its operands as a command.
  kObscures,
  kPrivilege,
  kDisks,
  kPower,
};

// One row of the table. Each string is a list of words.
struct Program {
  std::string_view names;
  Habit effect = Habit::kAnything;
  void (*judge)(ProgramCall&) = nullptr;  // For what the columns below cannot say.
  std::string_view valued;       // Options that take a value, besides `outputs` and `code`.
  std::string_view outputs;      // Options whose value is a file that it writes.
  std::string_view code;         // Options whose value is a program in its own language.
  std::string_view writes_with;  // Options that make it write.
  std::string_view runs_with;    // Options that make it run another program.
  std::string_view reads_with;   // Options, or first operands, with which it only reads.
  bool options_first = false;    // Its options end at the first operand, as a wrapper's do.
  bool names_changes = false;    // It changes nothing but the paths that its judge names.
  unsigned own_operands = 0;     // How many of a wrapper's operands come before the command.
};

// The row for the program called `name`, or null. A suffix such as in gcc-12 is allowed for.
const Program* FindProgram(std::string_view name);

// The judgement on the program that `command` names, with the operator's rules applied. What that
// program runs in turn is reported to `walker`. `command` is not empty.
Judgement JudgeCommand(Args command, Walker& walker);

std::string_view BaseName(std::string_view path);

// "gcc" for "gcc-12".
std::string_view WithoutVersion(std::string_view name);

// Whether `path` is a bare name or lies in one of the system's directories of programs.
bool IsSystemProgram(std::string_view path);

}  // namespace paddock::gate
