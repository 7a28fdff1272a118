#include "tools/paddock/mcp/wire.h"

#include <paddock/engine.h>
#include <paddock/text.h>

namespace paddock::cli::mcp {

Peer DescribePeer(bool stateless, const json& capabilities, const json& info) {
  constexpr std::size_t kMaxNameBytes = 48;
  const std::string name = Printable(Text(info, "name").substr(0, kMaxNameBytes));
  // A client that names no mode of elicitation means forms.
  const json& modes = Member(capabilities, "elicitation");
  return {.stateless = stateless,
          .elicits = modes.is_object() && (modes.contains("form") || !modes.contains("url")),
          .name = "mcp:" + (name.empty() ? "client" : name)};
}

std::string Text(const json& object, std::string_view key) {
  const json& member = Member(object, key);
  return member.is_string() ? member.get<std::string>() : std::string();
}

std::string Dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

json ServerInfo() { return {{"name", "paddock"}, {"title", "Paddock"}, {"version", Version()}}; }

std::string EncodeResult(const Peer& peer, json result) {
  if (peer.stateless) {
    result.emplace("resultType", "complete");
    result["_meta"]["io.modelcontextprotocol/serverInfo"] = ServerInfo();
  }
  return Dump(result);
}

}  // namespace paddock::cli::mcp
