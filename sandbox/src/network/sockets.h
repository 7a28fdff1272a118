// Internet sockets by the text of their addresses. All are non-blocking and close-on-exec.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <paddock/result.h>

#include "events/src/base/fd.h"
#include "sandbox/src/network/endpoint.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {

[[nodiscard]] Result<Endpoint> ToEndpoint(const Destination& address);

// Makes a socket of a family and type, in one network namespace or another.
using SocketMaker = std::function<Result<Fd>(int family, int type)>;

// The SocketMaker of the engine's own network.
[[nodiscard]] Result<Fd> HostSocket(int family, int type);

// A socket bound to `address`, and listening if it is a stream. Port 0 takes a free one.
[[nodiscard]] Result<Fd> ListenAt(const SocketMaker& make, int type, const Destination& address);
std::uint16_t BoundPort(int socket);

// Begins to connect. Once the socket is writable, FinishConnecting tells how it went.
[[nodiscard]] Result<Fd> BeginConnecting(const SocketMaker& make, int type,
                                         const Destination& address);
[[nodiscard]] Status FinishConnecting(int socket);

// A name's distinct addresses, best first and canonical, or kNotFound. Blocks.
[[nodiscard]] Result<std::vector<std::string>> ResolveName(const std::string& name);

}  // namespace paddock
