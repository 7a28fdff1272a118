// A company's proxy, through which the allow-list's connections leave. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/src/network/hosts.h"

namespace paddock {

struct UpstreamProxy {
  Destination address;
  std::string user_and_password;  // Empty if it takes no login.

  // The value of Proxy-Authorization.
  std::string Authorization() const;
  // What its status 407 means, for a note that has named it.
  std::string_view LoginFault() const;
  // What asks it for a tunnel to `destination`.
  std::string ConnectRequest(const Destination& destination) const;
};

// "http://[user:password@]host[:port]", or kInvalidConfig with a message that repeats none of it.
[[nodiscard]] Result<UpstreamProxy> ParseUpstream(std::string_view url);

// Fails with kInvalidConfig unless `entry` is one of no_proxy's: "*", a name that stands for those
// beneath it too, or an address, each perhaps with a port, or a range such as 10.0.0.0/8.
[[nodiscard]] Status CheckNoProxyEntry(std::string_view entry);

struct UpstreamRoutes {
  // As `options` say, or else the variables of `environment`, a null-terminated array. One of those
  // that ParseUpstream refuses does not count.
  static UpstreamRoutes From(const SandboxOptions& options, const char* const* environment);

  // Null if `destination` is reached directly.
  const UpstreamProxy* For(const Destination& destination, bool tunnel) const;

  std::optional<UpstreamProxy> for_http;
  std::optional<UpstreamProxy> for_tunnels;
  std::vector<std::string> no_proxy;
  bool ignores_a_variable = false;
};

}  // namespace paddock
