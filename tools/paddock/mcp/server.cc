#include "tools/paddock/mcp/server.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "events/src/base/fail.h"

namespace paddock::cli::mcp {
namespace {

constexpr int kUnsupportedRevision = -32022;
constexpr std::string_view kRevisionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view kClientKey = "io.modelcontextprotocol/clientInfo";

constexpr std::string_view kInstructions =
    "These tools run commands and edit files in one workspace, inside a sandbox, and every call is "
    "logged. Attempt the work that the user wants: the first result states the sandbox's policy, "
    "and a later one restates it if it changes. When a result reports a denial, do not work around "
    "it. Follow its hint to ask the user, once, for the least that you need.";

constexpr std::string_view kSessionHelp =
    "Pass \"new\" in the first call of a conversation, and from then on the handle that its result "
    "gives. Approvals, grants and background jobs belong to a session. Calls without one share a "
    "common session.";

bool OpensWithHandshake(std::string_view revision) {
  return std::ranges::count(kHandshakeRevisions, revision) > 0;
}

json Revisions() {
  json revisions = kHandshakeRevisions;
  revisions.insert(revisions.begin(), kStatelessRevision);
  return revisions;
}

json Introduction() {
  return {{"capabilities", {{"tools", json::object()}}}, {"instructions", kInstructions}};
}

// What the server offers depends on its flags and configuration, and on no session's policy.
json Cacheable(json result) {
  result["ttlMs"] = 5 * 60 * 1000;
  result["cacheScope"] = "private";
  return result;
}

json ToolsFor(const Peer& peer, json tools) {
  if (peer.revision >= kBatchRevision) return tools;
  for (json& tool : tools) tool.erase("annotations");
  return tools;
}

json WithSessionArgument(json tools) {
  for (json& tool : tools) {
    tool["inputSchema"]["properties"]["session"] = {{"type", "string"},
                                                    {"description", kSessionHelp}};
  }
  return tools;
}

}  // namespace

Server::Server(Engine engine, RpcConnection& connection, const ServerOptions& options)
    : engine_(std::move(engine)),
      connection_(connection),
      tools_(json::parse(options.tools)),
      calls_(engine_, connection, options.sessions, options.terminal) {}

void Server::Handle(const Message& message) try {
  if (!message.method) {
    calls_.Answer(message);
  } else if (!message.id) {
    if (message.method == "notifications/cancelled") {
      calls_.Cancel(Dump(Member(message.params, "requestId")));
    }
  } else if (message.id == "null") {
    connection_.ReplyError(message.id, kInvalidRequest, "an id must be a string or an integer");
  } else if (message.method == "initialize") {
    Initialize(message);
  } else if (const std::optional<Peer> peer = Identify(message)) {
    Dispatch(*peer, message);
  }
} catch (const std::exception& error) {
  if (message.method) connection_.ReplyError(message.id, kInternalError, error.what());
}

void Server::Initialize(const Message& request) {
  const std::string wanted = Text(request.params, "protocolVersion");
  if (wanted.empty()) {
    return connection_.ReplyError(request.id, kInvalidParams, "\"protocolVersion\" is required");
  }
  if (initialized_) {
    return connection_.ReplyError(request.id, kInvalidRequest, "the server is already initialized");
  }
  const std::string_view agreed = OpensWithHandshake(wanted) ? wanted : kHandshakeRevisions.front();
  if (agreed == kBatchRevision) connection_.AcceptBatches();
  initialized_ = DescribePeer(agreed, Member(request.params, "capabilities"),
                              Member(request.params, "clientInfo"));
  json result = Introduction();
  result["protocolVersion"] = agreed;
  result["serverInfo"] = ServerInfo(*initialized_);
  connection_.Reply(request.id, Dump(result));
}

std::optional<Peer> Server::Identify(const Message& request) {
  const json& meta = Member(request.params, "_meta");
  const std::string revision = Text(meta, kRevisionKey);
  if (revision == kStatelessRevision) {
    if (const json& capabilities = Member(meta, kCapabilitiesKey); capabilities.is_object()) {
      return DescribePeer(revision, capabilities, Member(meta, kClientKey));
    }
  } else if (!revision.empty() && !OpensWithHandshake(revision)) {
    connection_.ReplyError(request.id, kUnsupportedRevision, "unsupported protocol version",
                           Dump({{"supported", Revisions()}, {"requested", revision}}));
    return std::nullopt;
  } else if (initialized_ || request.method == "ping") {
    return initialized_.value_or(Peer());
  }
  connection_.ReplyError(request.id, kInvalidParams,
                         Cat("send `initialize` first, or give `_meta` a \"", kRevisionKey,
                             "\" of ", kStatelessRevision, " and \"", kCapabilitiesKey, '"'));
  return std::nullopt;
}

void Server::Dispatch(const Peer& peer, const Message& request) {
  const auto reply = [&](json result) {
    connection_.Reply(request.id, EncodeResult(peer, std::move(result)));
  };
  if (request.method == "tools/call") {
    calls_.Start(peer, request);
  } else if (request.method == "tools/list") {
    reply(peer.stateless ? Cacheable({{"tools", WithSessionArgument(tools_)}})
                         : json{{"tools", ToolsFor(peer, tools_)}});
  } else if (request.method == "server/discover" && peer.stateless) {
    json result = Cacheable(Introduction());
    result["supportedVersions"] = Revisions();
    reply(std::move(result));
  } else if (request.method == "ping") {
    reply(json::object());
  } else {
    connection_.ReplyError(request.id, kMethodNotFound, "this server offers only tools");
  }
}

}  // namespace paddock::cli::mcp
