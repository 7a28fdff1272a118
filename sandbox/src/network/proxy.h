// The HTTP and CONNECT proxy of Network::kAllowlist.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/src/async/offload.h"
#include "sandbox/src/network/acceptor.h"
#include "sandbox/src/network/connection_log.h"
#include "sandbox/src/network/credentials/call_credentials.h"
#include "sandbox/src/network/proxy_policy.h"
#include "sandbox/src/network/session_ports.h"
#include "sandbox/src/network/sockets.h"
#include "sandbox/src/network/upstream.h"

namespace paddock {

struct ProxyLimits {
  std::size_t connections = 128;                                 // Of one call.
  std::chrono::milliseconds head = std::chrono::seconds(10);     // For headers, TLS or a value.
  std::chrono::milliseconds resolve = std::chrono::seconds(30);  // To look up a name.
  std::chrono::milliseconds connect = std::chrono::seconds(10);  // For each of its addresses.
  std::chrono::milliseconds idle = std::chrono::minutes(5);
};

// What the proxies of one sandbox share. It must outlive them.
struct ProxyContext {
  boost::asio::io_context& io;
  Offload& resolvers;
  std::function<Result<std::vector<std::string>>(const std::string&)> resolve;  // May block.
  Acceptor::Budget budget;
  ProxyLimits limits;
  UpstreamRoutes upstream;
};

// One call's proxy. Destroying it closes its connections.
class Proxy {
 public:
  // `listener` is on 127.0.0.1 in the command's network, in which `inside` makes sockets. If
  // that network is the host's, `ports` says which part of it is the session's.
  Proxy(const ProxyContext& context, Fd listener, SocketMaker inside,
        std::vector<std::string> hosts, std::optional<SessionPorts> ports = {},
        CredentialAccess credentials = {});

  ProxyPolicy& policy() { return policy_; }
  CallCredentials& credentials() { return credentials_; }
  // Says that another call shares the loopback from now on. `other` is null if it has no proxy.
  void RunAlongside(const Proxy* other);
  // Adds the connections and the notes so far.
  void Describe(Execution& execution) const;
  // The variables that send clients here, and the placeholders.
  std::map<std::string, std::string> Environment() const;

 private:
  class Connection;

  const ProxyContext& context_;
  SocketMaker inside_;
  std::optional<SessionPorts> ports_;
  ProxyPolicy policy_;
  CallCredentials credentials_;
  ConnectionLog log_;
  std::uint16_t port_;
  Acceptor acceptor_;
};

}  // namespace paddock
