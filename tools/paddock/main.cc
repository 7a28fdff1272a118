// The `paddock` program. Its operations are listed in commands/table.cc.
#include <fcntl.h>
#include <unistd.h>

#include <exception>

#include <paddock/json.h>

#include "events/src/base/codec.h"
#include "tools/paddock/base/passwords.h"
#include "tools/paddock/base/waiting.h"
#include "tools/paddock/cli/command_line.h"
#include "tools/paddock/cli/help.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/run/report.h"

namespace paddock::cli {
namespace {

constexpr int kExitError = 1;
constexpr int kExitUsage = 2;

// If one were closed, the next file opened would take its number and receive the output.
void EnsureStandardStreams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);  // NOLINT(android-cloexec-open)
  }
}

Status CheckUsage(const ParsedLine& line) {
  if (!line.problem.empty()) return Fail(Code::kInvalidArguments, line.problem);
  if (line.arguments.Flag("help") || line.arguments.Flag("version")) return {};
  if (line.operation != nullptr) return CheckArguments(*line.operation, line.arguments, In::kCli);
  return Fail(Code::kInvalidArguments,
              "give a command: ", Join(NextCommandWords(line.topics, line.command)));
}

Result<int> Perform(const ParsedLine& line, const Invocation& invocation) try {
  if (line.arguments.Flag("help")) {
    const std::string help =
        HelpText(line.topics, line.command, invocation.json() ? -1 : STDOUT_FILENO);
    return invocation.Print({JsonObject({{"help", Quoted(help)}}), [&] { return Cat(help); }});
  }
  const Operation& operation =
      line.arguments.Flag("version") ? *FindCommand(line.topics, "version") : *line.operation;
  if (operation.main != nullptr) return operation.main(invocation);
  const Engine engine = TRY(invocation.Open(operation.open));
  const Output output = TRY(operation.handler(engine, invocation.arguments));
  return invocation.Print(output);
} catch (const std::exception& error) {
  return Fail(Code::kIoError, error.what());
}

void ReportFailure(const Invocation& invocation, Error error, std::span<const std::string> words) {
  if (StdoutReaderHasGone()) return;
  error.message = WithoutStoreUrls(std::move(error.message), words);
  if (!invocation.json() || !PrintOut(JsonObject({{"error", ToJson(error)}}) + "\n")) {
    Complain(Cat(error.message, " [", error.code, ']'));
  }
}

int Main(const std::string& program, const std::vector<std::string>& words) {
  EnsureStandardStreams();
  SurviveFailedWrites();
  const ParsedLine line = ParseLine(AllTopics(), words);
  const Invocation invocation = {line.topics, program, line.arguments};
  const bool runs_command = line.operation != nullptr && line.operation->runs_command;

  if (Status usage = CheckUsage(line); !usage) {
    if (line.problem.empty() && line.operation == nullptr && !invocation.json()) {
      PrintErr(HelpText(line.topics, line.command, STDERR_FILENO));
      return kExitUsage;
    }
    usage.error().message +=
        Cat("; see `paddock ", line.command, line.command.empty() ? "" : " ", "--help`");
    ReportFailure(invocation, usage.error(), words);
    return runs_command ? kExitNotRun : kExitUsage;
  }
  const Result<int> status = Perform(line, invocation);
  if (status) return *status;
  ReportFailure(invocation, status.error(), words);
  return runs_command ? kExitNotRun : kExitError;
}

}  // namespace
}  // namespace paddock::cli

int main(int argc, char** argv) {
  if (argc < 1) return 2;
  const std::vector<std::string> words(argv + 1, argv + argc);
  paddock::cli::BlankPasswords({argv + 1, argv + argc});
  return paddock::cli::Main(argv[0], words);
}
