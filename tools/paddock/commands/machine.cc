// What this program is, and what it can do here.
#include <paddock/json.h>

#include "events/src/base/codec.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/table.h"

namespace paddock::cli {
namespace {

std::string DiagnosisText(const Diagnosis& diagnosis) {
  Table table;
  for (const Check& check : diagnosis.checks) {
    // What is missing while commands can still run is no failure.
    const Cell lacking("no", diagnosis.ok ? Style::kYellow : Style::kRed);
    table.Add({check.ok ? Cell("ok", Style::kGreen) : lacking, check.name, check.detail});
    if (!check.remedy.empty()) table.Add({"", "", {"Remedy: " + check.remedy, Style::kCyan}});
  }
  const std::string backend = diagnosis.backend ? Cat(*diagnosis.backend) : "none works";
  return Cat(table.Render(), "\nBackend: ", backend, '\n',
             diagnosis.ok ? Paint(Style::kGreen, "Commands can run here.")
                          : Paint(Style::kRed, "Commands cannot run here as configured."),
             '\n');
}

Result<Output> Diagnose(const Engine& engine, const Arguments& /*arguments*/) {
  const Diagnosis diagnosis = engine.Diagnose();
  Output output = Show(diagnosis, DiagnosisText);
  output.exit_status = diagnosis.ok ? 0 : 1;
  return output;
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
          .open = OpenMode::kReadOnly,
          .handler = Diagnose,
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
