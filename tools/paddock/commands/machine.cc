// What this program is, and what it can do here.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <paddock/json.h>

#include "events/src/base/codec.h"
#include "events/src/base/fail.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/table.h"

namespace paddock::cli {
namespace {

std::string DiagnosisText(const Diagnosis& diagnosis) {
  Table table;
  for (const Check& check : diagnosis.checks) {
    // What is missing while commands can still run is no failure.
    // Before a gap's name, "no" would say that there is none.
    const Cell lacking(check.name.starts_with("gap ") ? "!!" : "no",
                       diagnosis.ok ? Style::kYellow : Style::kRed);
    table.Add({check.ok ? Cell("ok", Style::kGreen) : lacking, check.name, check.detail});
    if (!check.remedy.empty()) table.Add({"", "", {"Remedy: " + check.remedy, Style::kCyan}});
  }
  const std::string backend = diagnosis.backend ? Cat(*diagnosis.backend) : "none works";
  return Cat(table.Render(), "\nBackend: ", backend, '\n',
             diagnosis.ok ? Paint(Style::kGreen, "Commands can run here.")
                          : Paint(Style::kRed, "Commands cannot run here as configured."),
             '\n');
}

Result<int> PrintDiagnosis(const Invocation& invocation, const Diagnosis& diagnosis) {
  Output output = Show(diagnosis, DiagnosisText);
  output.exit_status = diagnosis.ok ? 0 : 1;
  return invocation.Print(output);
}

// A seccomp filter may kill for any call that the engine makes, so a child does the work.
Result<int> Doctor(const Invocation& invocation) {
  ::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  if (child < 0) return FailErrno(Code::kSpawnFailed, "cannot start a process");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
    return PrintDiagnosis(invocation, engine.Diagnose());
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) != child) {
    return FailErrno(Code::kSpawnFailed, "cannot wait for the trial");
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  if (WTERMSIG(status) != SIGSYS) {
    return Fail(Code::kSpawnFailed, "the trial was killed by signal ", WTERMSIG(status));
  }
  return PrintDiagnosis(
      invocation,
      {.checks = {{"engine", false,
                   "killed by SIGSYS: a seccomp filter on this process forbids a call that the "
                   "engine needs",
                   "under systemd allow all of `SystemCallFilter=@system-service`, and in a "
                   "container use its "
                   "runtime's default profile; the kernel's audit log has the call's number"}}});
}

Output VersionOutput() {
  return Say(Cat("paddock ", Version()), Encode(ProgramVersion{Version()}));
}

}  // namespace

Operations MachineOperations() {
  return {
      {
          .command = "doctor",
          .summary = "Check what the sandbox can hold on this machine",
          .details =
              "Tries each backend and mechanism for real, and gives the remedy for each gap.\n"
              "Exits with 1 if commands cannot run as configured.",
          .examples = {"paddock doctor", "paddock doctor --config /etc/paddock.toml --json"},
          .main = Doctor,
      },
      {
          .command = "version",
          .method = "version",
          .result = Returns<ProgramVersion>,
          .summary = "Show the version",
          .examples = {"paddock --version"},
          .handler = [](const Engine&,
                        const Arguments&) { return Result<Output>(VersionOutput()); },
          // It must work however broken the configuration or the log is.
          .main = [](const Invocation& invocation) { return invocation.Print(VersionOutput()); },
      },
  };
}

}  // namespace paddock::cli
