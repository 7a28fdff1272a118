// What `run` and `call` tell a person or a script about a call that has ended.
#pragma once

#include <string>
#include <string_view>

#include <paddock/call.h>

#include "tools/paddock/cli/invocation.h"

namespace paddock::cli {

inline constexpr int kExitNotRun = 125;

// `stopped_by` is the signal for which this program cancelled the call, or 0.
int ExitStatusOf(const CallResult& result, int stopped_by);

// For stderr: why the call did not simply run, and what to type next. Empty for a command that
// only succeeded or failed. `command` is "run" or "call".
std::string Afterword(const Invocation& invocation, std::string_view command,
                      const CallResult& result);

// For stderr: what a waiting ask is for, and the commands that answer it.
std::string HowToAnswer(const Invocation& invocation, const Ask& ask);

}  // namespace paddock::cli
