// `paddock mcp`: the tools as a Model Context Protocol server on stdio. See docs/mcp.md.
#include "tools/paddock/mcp/operations.h"

#include <filesystem>
#include <system_error>

#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/mcp/server.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

// The user's terminal is in another directory than the server.
std::string ProgramFromAnywhere(const std::filesystem::path& typed) {
  std::error_code error;
  const auto absolute = std::filesystem::absolute(typed, error);
  return typed.has_parent_path() && !error ? absolute : typed;
}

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

  RpcConnection connection;
  mcp::Server server(std::move(engine), connection,
                     {.sessions = std::move(options),
                      .tools = std::move(tools),
                      .terminal = {ProgramFromAnywhere(invocation.program), invocation.Home(),
                                   !invocation.Store().empty()}});
  connection.Read([&server](const Message& message) { server.Handle(message); });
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
