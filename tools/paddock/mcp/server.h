#pragma once

#include <optional>
#include <string>

#include <paddock/engine.h>

#include "tools/paddock/mcp/calls.h"
#include "tools/paddock/mcp/wire.h"
#include "tools/paddock/rpc/connection.h"

namespace paddock::cli::mcp {

struct ServerOptions {
  SessionOptions sessions;  // From ResolveOptions.
  std::string tools;        // Their schemas, as a JSON array.
  Terminal terminal;
};

// Speaks every revision at once: a request that names one in `_meta` is served statelessly, and
// any other as `initialize` agreed.
class Server {
 public:
  Server(Engine engine, RpcConnection& connection, const ServerOptions& options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Ends the running calls, and sends their responses.
  ~Server() { engine_.Close(); }

  // For the reading thread.
  void Handle(const Message& message);

 private:
  void Initialize(const Message& request);
  // Who sent `request`. Absent if that cannot be told, and then an error has been sent.
  std::optional<Peer> Identify(const Message& request);
  void Dispatch(const Peer& peer, const Message& request);

  Engine engine_;
  RpcConnection& connection_;
  const json tools_;
  Calls calls_;
  std::optional<Peer> initialized_;
};

}  // namespace paddock::cli::mcp
