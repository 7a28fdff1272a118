// `paddock mcp`: the tools as a Model Context Protocol server on stdio. See docs/mcp.md.
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/mcp/server.h"
#include "tools/paddock/operations/list.h"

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
      .parameters = {WorkspaceFlag("The workspace (default: the current directory)"),
                     NameFlag("preset", "NAME",
                              "The policy to start with (default: the configured one)"),
                     NameFlag("surface", "NAME", "Offer only the tools of this configured surface"),
                     LabelsFlag("A label for its sessions; may be repeated")},
      .main = ServeMcp,
  }};
}

}  // namespace paddock::cli
