// The little of HTTP/1 that a forward proxy needs. Pure functions.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/result.h>

#include "sandbox/src/network/hosts.h"
#include "sandbox/src/network/http_reader.h"

namespace paddock {

struct ProxyRequest {
  Destination destination;  // Always with a port.
  bool tunnel = false;      // CONNECT, rather than plain HTTP.
  std::string credentials;  // Of Proxy-Authorization: Basic, still in base64.
  // For the destination; empty for a tunnel. It names the host of the URL whatever the client's
  // Host header said, has nothing that was meant for the proxy, and asks for one response only.
  std::string head;
  std::size_t consumed = 0;  // The input from here on is body, or tunnelled.

  bool operator==(const ProxyRequest&) const = default;
};

// The request that `bytes` begins with, or nothing if more must be read. A head that is too long
// is kLimitReached, and a malformed one kInvalidArguments.
[[nodiscard]] Result<std::optional<ProxyRequest>> ParseProxyRequest(std::string_view bytes);

struct ProxyResponse {
  // For the client. It forbids reuse of the connection, which leads to one destination only.
  std::string head;
  bool interim = false;  // Another head follows, as after "100 Continue".
  std::size_t consumed = 0;
  int status = 0;
};

// The same for what a destination sends back.
[[nodiscard]] Result<std::optional<ProxyResponse>> ParseProxyResponse(std::string_view bytes);

// A whole response of the proxy's own. `status` is like "403 Forbidden".
std::string ProxyReply(std::string_view status, std::string_view message);

// What follows "Basic" in the value of a header, if that is how it begins.
std::optional<std::string_view> BasicLogin(std::string_view value);

}  // namespace paddock
