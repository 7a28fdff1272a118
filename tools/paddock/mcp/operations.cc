#include "tools/paddock/mcp/operations.h"

#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/mcp/server.h"

namespace paddock::cli {
namespace {

Result<int> ServeMcp(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  Engine engine = TRY(invocation.OpenForServer());
  SessionOptions options =
      TRY(mcp::ResolveOptions(engine, {.workspace = arguments.String("workspace"),
                                       .preset = arguments.String("preset"),
                                       .surface = arguments.String("surface"),
                                       .labels = arguments.Get<Labels>("labels"),
                                       .by = arguments.by()}));
  std::string tools = TRY(engine.ToolSchemas(SchemaFormat::kMcp, options.surface));

  Connection connection;
  mcp::Server server(engine, connection,
                     {.sessions = std::move(options),
                      .tools = std::move(tools),
                      .terminal = {invocation.program, invocation.Home()}});
  connection.Read([&server](const Message& message) { server.Handle(message); });
  engine.Close();
  return 0;
}

}  // namespace

Operations McpOperations() {
  return {{
      .command = "mcp",
      .summary = "Offer the tools to a Model Context Protocol client, on stdin and stdout",
      .details = "The first tool call makes a session. A client that supports elicitation shows\n"
                 "asks to its user; with any other, answer them with `paddock approvals`.",
      .examples = {"paddock mcp -w ~/project",
                   "paddock mcp -w ~/project --preset read-only --label team=web"},
      .parameters = {{.name = "workspace",
                      .type = Type::kPath,
                      .flag = "workspace",
                      .letter = 'w',
                      .value = "DIR",
                      .help = "The workspace (default: the current directory)"},
                     {.name = "preset",
                      .flag = "preset",
                      .value = "NAME",
                      .help = "The policy to start with (default: the configured one)"},
                     {.name = "surface",
                      .flag = "surface",
                      .value = "NAME",
                      .help = "Offer only the tools of this configured surface"},
                     {.name = "labels",
                      .type = Type::kLabels,
                      .flag = "label",
                      .value = "K=V",
                      .help = "A label for its sessions; may be repeated"}},
      .main = ServeMcp,
  }};
}

}  // namespace paddock::cli
