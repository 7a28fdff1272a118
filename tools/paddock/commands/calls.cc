// Sending and cancelling calls, and the tools that they can name.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include <paddock/text.h>

#include "events/src/base/utf8.h"
#include "tools/paddock/base/json_text.h"
#include "tools/paddock/base/quoting.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/views.h"
#include "tools/paddock/operations/common.h"
#include "tools/paddock/rpc/message.h"
#include "tools/paddock/run/foreground.h"
#include "tools/paddock/serve/client.h"

namespace paddock::cli {
namespace {

using Strings = std::vector<std::string>;

constexpr auto kOnAskChoices = std::to_array<std::string_view>({"prompt", "wait", "defer", "fail"});

Result<Session> SessionForCall(const Engine& engine, const Arguments& arguments) {
  if (arguments.Has("session")) return SessionOf(engine, arguments);
  return engine.CreateSession({.workspace = arguments.String("workspace"),
                               .preset = arguments.String("preset"),
                               .by = arguments.by()});
}

Result<int> SendCall(const Invocation& invocation, std::string_view command, CallRequest request) {
  const Arguments& arguments = invocation.arguments;
  const std::string how =
      arguments.Find<std::string>("on_ask").value_or(Prompt::IsAttended() ? "prompt" : "fail");
  const bool prompt = how == "prompt";
  const Result<OnAsk> on_ask = prompt ? OnAsk::kFail : Parse<OnAsk>(how);
  if (!on_ask) {
    return Fail(Code::kInvalidArguments, "unknown --on-ask \"", how,
                "\"; choose from: ", Join(kOnAskChoices));
  }
  request.on_ask = *on_ask;
  request.call_id = CallIdFrom(arguments);
  request.by = arguments.by();
  request.traceparent = arguments.String("traceparent");

  Engine engine =
      TRY(invocation.Open(arguments.Has("session") ? OpenMode::kExisting : OpenMode::kCreate));
  const Session session = TRY(SessionForCall(engine, arguments));
  return ForegroundCall(invocation, command, std::move(engine))
      .Run(session, std::move(request), prompt);
}

// The bash tool's arguments for the flags of `run`, which have the same names.
Result<std::string> BashArguments(const Arguments& arguments) {
  const std::string command = arguments.Has("words") ? ShellCommand(arguments.Get<Strings>("words"))
                                                     : arguments.String("command");
  if (!IsUtf8(command)) {
    return Fail(Code::kInvalidArguments, "the command is not valid UTF-8; write such bytes as ",
                "$'\\xff', or give the program and its arguments after --");
  }
  JsonMembers members = {{"command", Quoted(command)}};
  for (const std::string_view name : {"sandbox_permissions", "network", "justification"}) {
    if (arguments.Has(name)) members.emplace_back(name, Quoted(arguments.String(name)));
  }
  for (const std::string_view name : {"write_paths", "hosts"}) {
    if (arguments.Has(name)) members.emplace_back(name, Encode(arguments.Get<Strings>(name)));
  }
  if (const auto seconds = arguments.Find<std::string>("timeout_s")) {
    const std::string number = seconds->starts_with('.') ? "0" + *seconds : *seconds;
    if (number.find_first_not_of(".0123456789") != std::string::npos || !CheckJson(number)) {
      return Fail(Code::kInvalidArguments, "--timeout takes a number of seconds, not \"", *seconds,
                  '"');
    }
    members.emplace_back("timeout_s", number);
  }
  return JsonObject(members);
}

Result<int> RunBash(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.Has("session") && (arguments.Has("workspace") || arguments.Has("preset"))) {
    return Fail(Code::kInvalidArguments, "--workspace and --preset are for a new session, so they ",
                "do not go with --session; `paddock preset set` switches a session's preset");
  }
  std::string json = TRY(BashArguments(arguments));
  return SendCall(invocation, "run",
                  {.tool = "bash",
                   .arguments = std::move(json),
                   .input_fd = arguments.Flag("stdin") ? STDIN_FILENO : -1});
}

// Stops a little past the engine's limit, which then refuses the text.
Result<std::string> ReadArgumentsFromStdin() {
  std::string text;
  std::array<char, 65536> chunk = {};
  while (text.size() <= kMaxLineBytes) {
    const ssize_t size = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (size == 0) break;
    if (size < 0) {
      return Fail(Code::kIoError, "cannot read stdin: ", std::generic_category().message(errno));
    }
    text.append(chunk.data(), size);
  }
  return text;
}

Result<int> CallTool(const Invocation& typed) {
  std::string json = typed.arguments.Find<std::string>("arguments").value_or("{}");
  if (json == "-") json = TRY(ReadArgumentsFromStdin());
  Invocation invocation = typed;  // A retry to paste must hold the arguments themselves.
  invocation.arguments.Set("arguments", json);
  return SendCall(invocation, "call",
                  {.tool = typed.arguments.String("tool"), .arguments = std::move(json)});
}

Result<Output> CancelCalls(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const auto call_id = arguments.Find<std::string>("call_id");
  TRY(session.Cancel(call_id, arguments.by()));
  return Say(call_id ? Cat("Cancelled call ", *call_id, ", unless it had ended.")
                     : Cat("Cancelled every open call of session ", session.id(), '.'));
}

void InterruptCalls(const Engine& engine, const Arguments& arguments) {
  engine.Interrupt({.session = arguments.String("session"),
                    .call_id = arguments.Find<std::string>("call_id"),
                    .by = arguments.by()});
}

Result<Output> ListTools(const Engine& engine, const Arguments& arguments) {
  const auto format = TRY(arguments.Choice<SchemaFormat>("format"));
  const std::string schemas =
      TRY(engine.ToolSchemas(format.value_or(SchemaFormat::kMcp), arguments.String("surface")));
  // Whoever names a format wants the schemas themselves.
  return Output{schemas, [schemas, whole = format.has_value()] {
                  return whole ? PrintableLines(JsonIndented(schemas)) + "\n" : ToolsText(schemas);
                }};
}

constexpr Parameter kCallId = {.name = "call_id",
                               .flag = "call-id",
                               .value = "ID",
                               .help = "Sent again with this id, the call does not run again"};
constexpr Parameter kTraceparent = {.name = "traceparent",
                                    .flag = "traceparent",
                                    .value = "HEADER",
                                    .help = "A W3C traceparent to log with the call"};
constexpr Parameter kOnAsk = {.name = "on_ask",
                              .flag = "on-ask",
                              .value = "HOW",
                              .help = "What an ask does (default: prompt on a terminal, or fail)",
                              .in = In::kCli,
                              .choices = kOnAskChoices};
constexpr Parameter kOnAskInServe = {
    .name = "on_ask", .in = In::kServe, .choices = Names<OnAsk>::kValues};

Operation RunOperation() {
  return {
      .command = "run",
      .summary = "Run a command, confined and logged",
      .details =
          "Without -s it makes a new session. After a denial it prints a command that asks\n"
          "for more and retries. The exit status is the command's own, 128+N for signal N,\n"
          "124 on a timeout, and 125 if it did not run.",
      .examples =
          {"paddock run --preset read-only -- git status",
           "paddock run -s demo -c 'make test' --timeout 300",
           "paddock run -s demo -c 'make install' --allow-write /opt --justification 'installs'"},
      .parameters =
          {
              SessionFlag("The session (default: a new one)"),
              {.name = "command",
               .type = Type::kText,
               .flag = "command",
               .letter = 'c',
               .value = "COMMAND",
               .help = "A command for bash"},
              {.name = "words",
               .type = Type::kWords,
               .value = "PROGRAM ARG...",
               .help = "A program and its arguments, taken as they are"},
              WorkspaceFlag("The new session's workspace (default: here)"),
              NameFlag("preset", "NAME", "The new session's preset"),
              {.name = "stdin",
               .type = Type::kFlag,
               .flag = "stdin",
               .help = "Pass stdin on; without this it is empty"},
              {.name = "timeout_s",
               .flag = "timeout",
               .value = "SECONDS",
               .help = "End the command after this long"},
              {.name = "sandbox_permissions",
               .flag = "escalate",
               .value = "MODE",
               .help = "Ask for a wider mode",
               .choices = std::span(Names<Mode>::kValues).subspan(1)},
              {.name = "write_paths",
               .type = Type::kNames,
               .flag = "allow-write",
               .value = "PATH",
               .help = "Ask to write here too; may be repeated"},
              {.name = "network",
               .flag = "network",
               .value = "V",
               .help = "Ask for a wider network",
               .choices = std::span(Names<Network>::kValues).subspan(1)},
              {.name = "hosts",
               .type = Type::kNames,
               .flag = "allow-host",
               .value = "HOST",
               .help = "Ask to reach this host; may be repeated"},
              {.name = "justification",
               .type = Type::kText,
               .flag = "justification",
               .value = "TEXT",
               .help = "Why it needs what it asks for"},
              kCallId,
              kOnAsk,
              kTraceparent,
          },
      .one_of = {"command", "words"},
      .runs_command = true,
      .main = RunBash,
  };
}

}  // namespace

Operations CallOperations() {
  return {
      RunOperation(),
      {
          .command = "call",
          .method = "tools/call",
          .result = Returns<CallResult>,
          .summary = "Call any tool, as a model would",
          .details = "The exit status is as for `run`; a tool other than bash gives 0 or 1.",
          .examples = {R"(paddock call -s demo read_file '{"path": "README.md", "limit": 20}')",
                       "paddock call -s demo write_file - <arguments.json"},
          .parameters =
              {
                  SessionFlag("The session", /*required=*/true),
                  {.name = "tool",
                   .type = Type::kText,
                   .value = "TOOL",
                   .help = "The tool; see `paddock tools`",
                   .required = true},
                  {.name = "arguments",
                   .type = Type::kObject,
                   .value = "JSON",
                   .help = "Its arguments, or - to read them from stdin"},
                  kCallId,
                  kOnAsk,
                  kOnAskInServe,
                  {.name = "stream", .type = Type::kFlag, .in = In::kServe},
                  kTraceparent,
              },
          .lane = Lane::kAtOnce,
          .runs_command = true,
          .main = CallTool,
          .start = [](Client& client, const Request& request) { return client.Call(request); },
      },
      {
          .method = "tools/prepare",
          .result = Returns<Preparation>,
          .summary = "Take a call as far as its ask, and start nothing",
          .parameters =
              {
                  kSession,
                  {.name = "tool", .type = Type::kText, .required = true},
                  {.name = "arguments", .type = Type::kObject},
                  {.name = "call_id", .required = true},
                  kOnAskInServe,
                  {.name = "stream", .type = Type::kFlag},
                  kTraceparent,
              },
          .lane = Lane::kAtOnce,
          .start = [](Client& client, const Request& request) { return client.Prepare(request); },
      },
      {
          .method = "tools/register",
          .summary = "Add a tool that the client runs itself",
          .parameters =
              {
                  {.name = "name", .required = true},
                  {.name = "description", .type = Type::kText, .required = true},
                  {.name = "input_schema", .type = Type::kObject, .required = true},
                  {.name = "mutates", .type = Type::kFlag},
                  {.name = "approval", .choices = Names<ToolApproval>::kValues},
              },
          .lane = Lane::kAtOnce,
          .start = [](Client& client, const Request& request) { return client.Register(request); },
      },
      {
          .command = "cancel",
          .method = "tools/cancel",
          .summary = "End a session's calls, in whichever process",
          .examples = {"paddock cancel demo", "paddock cancel demo build-1"},
          .parameters = {kSession,
                         {.name = "call_id",
                          .value = "CALL",
                          .help = "One call (default: all of them)"}},
          .lane = Lane::kUrgent,
          .handler = CancelCalls,
          .at_once = InterruptCalls,
      },
      {
          .command = "tools",
          .method = "tools/list",
          .result = Returns<std::vector<AnyObject>>,
          .summary = "List the tools, or print their schemas for a model",
          .examples = {"paddock tools", "paddock tools --format openai"},
          .parameters =
              {
                  {.name = "format",
                   .flag = "format",
                   .value = "F",
                   .help = "Print the schemas in this form",
                   .choices = Names<SchemaFormat>::kValues},
                  NameFlag("surface", "NAME", "Only the tools of a configured surface"),
              },
          .open = OpenMode::kReadOnly,
          .handler = ListTools,
      },
  };
}

}  // namespace paddock::cli
