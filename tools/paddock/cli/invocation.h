#pragma once

#include <filesystem>
#include <string>

#include <paddock/engine.h>

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// One run of the program, as its command line asked for it.
struct Invocation {
  const Topics& topics;
  std::string program = "paddock";  // As it was typed.
  Arguments arguments;              // The operation's own, and the global flags.

  // Whether stdout must hold one JSON value and nothing else.
  bool json() const { return arguments.Flag("json"); }

  // The state directory that the flag or the environment names: absolute, or empty if there is
  // none.
  std::filesystem::path Home() const;
  // The same for the URL of a log on a server. It may hold a password, so no message repeats it.
  std::string Store() const;

  // Opens the state directory and configuration that the flags or the environment name. Only a
  // server, which outlives its calls, may have background jobs.
  [[nodiscard]] Result<Engine> Open(OpenMode mode) const;
  [[nodiscard]] Result<Engine> OpenForServer(CredentialSource credentials = {}) const;

  // Prints the JSON or the text, and returns the exit status.
  [[nodiscard]] Result<int> Print(const Output& output) const;

  // A line to paste into a shell, which runs `command`, such as "approvals allow", with `given`
  // on the same state directory and configuration.
  std::string CommandLine(std::string_view command, Arguments given = {}) const;
};

}  // namespace paddock::cli
