#include "tools/paddock/mcp/wire.h"

#include <paddock/engine.h>
#include <paddock/text.h>

namespace paddock::cli::mcp {

Peer DescribePeer(std::string_view revision, const json& capabilities, const json& info) {
  constexpr std::size_t kMaxNameBytes = 48;
  const std::string name = Printable(Text(info, "name").substr(0, kMaxNameBytes));
  // A client that names no mode of elicitation means forms.
  const json& modes = Member(capabilities, "elicitation");
  return {.revision = std::string(revision),
          .stateless = revision == kStatelessRevision,
          .elicits = revision >= kElicitationRevision && modes.is_object() &&
                     (modes.contains("form") || !modes.contains("url")),
          .name = "mcp:" + (name.empty() ? "client" : name)};
}

std::string Text(const json& object, std::string_view key) {
  const json& member = Member(object, key);
  return member.is_string() ? member.get<std::string>() : std::string();
}

std::string Dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

json ServerInfo(const Peer& peer) {
  json info = {{"name", "paddock"}, {"version", Version()}};
  if (peer.revision >= kElicitationRevision) info["title"] = "Paddock";
  return info;
}

std::string EncodeResult(const Peer& peer, json result) {
  if (peer.stateless) {
    result.emplace("resultType", "complete");
    result["_meta"]["io.modelcontextprotocol/serverInfo"] = ServerInfo(peer);
  }
  return Dump(result);
}

}  // namespace paddock::cli::mcp
