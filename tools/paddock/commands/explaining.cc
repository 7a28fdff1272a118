// Why a path or a host is open or closed, and what would become of a command.
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/operator_views.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

Result<Output> ExplainAccess(const Engine& engine, const Arguments& arguments) {
  const std::string session = arguments.String("session");
  if (arguments.Has("host")) {
    HostAccess access = TRY(Operator(engine).WhyHost(session, arguments.String("host")));
    return Show(std::move(access), HostAccessText);
  }
  PathAccess access = TRY(Operator(engine).WhyPath(session, arguments.String("path")));
  return Show(std::move(access), PathAccessText);
}

Result<Output> ExplainCommand(const Engine& engine, const Arguments& arguments) {
  CommandForecast forecast = TRY(Operator(engine).Explain(
      arguments.String("command"), arguments.String("workspace"), arguments.String("preset")));
  return Show(std::move(forecast), ForecastText);
}

}  // namespace

Operations ExplainingOperations() {
  return {
      {
          .command = "why",
          .method = "policy/why",
          .result = ReturnsEither<PathAccess, HostAccess>,
          .summary = "Say why a path or a host is open or closed to a session",
          .details = "The answer is for a command that starts now. Nothing is logged.",
          .examples = {"paddock why demo --path .git/hooks", "paddock why demo --host example.org"},
          .parameters =
              {
                  kSession,
                  {.name = "path",
                   .type = Type::kPath,
                   .flag = "path",
                   .value = "PATH",
                   .help = "A path; relative to its workspace"},
                  NameFlag("host", "HOST", "A host, or host:port"),
              },
          .one_of = {"path", "host"},
          .open = OpenMode::kReadOnly,
          .lane = Lane::kFiles,
          .handler = ExplainAccess,
      },
      {
          .command = "explain",
          .method = "policy/explain",
          .result = Returns<CommandForecast>,
          .summary = "Show what the command gate and a preset make of a command",
          .details = "Nothing is run or logged.",
          .examples = {"paddock explain -c 'git log | head'",
                       "paddock explain --preset gated-ask -c 'rm -r build'"},
          .parameters =
              {
                  {.name = "command",
                   .type = Type::kText,
                   .flag = "command",
                   .letter = 'c',
                   .value = "COMMAND",
                   .help = "The command",
                   .required = true},
                  WorkspaceFlag("Where it would run (default: here)"),
                  NameFlag("preset", "NAME", "Under which (default: the configured one)"),
              },
          .open = OpenMode::kReadOnly,
          .lane = Lane::kLong,
          .handler = ExplainCommand,
      },
  };
}

}  // namespace paddock::cli
