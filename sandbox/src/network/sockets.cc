#include "sandbox/src/network/sockets.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "events/src/base/fail.h"
#include "sandbox/src/network/address.h"

namespace paddock {

Result<Endpoint> ToEndpoint(const Destination& address) {
  Endpoint ipv4{.four = {.sin_family = AF_INET, .sin_port = htons(address.port)}};
  if (::inet_pton(AF_INET, address.host.c_str(), &ipv4.four.sin_addr) == 1) return ipv4;
  Endpoint ipv6{.six = {.sin6_family = AF_INET6, .sin6_port = htons(address.port)}};
  if (::inet_pton(AF_INET6, address.host.c_str(), &ipv6.six.sin6_addr) == 1) return ipv6;
  return Fail(Code::kInvalidArguments, address.host, " is not an address");
}

Result<Fd> HostSocket(int family, int type) {
  Fd socket(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return FailErrno(Code::kIoError, "cannot make a socket");
  return socket;
}

Result<Fd> ListenAt(const SocketMaker& make, int type, const Destination& address) {
  const Endpoint local = TRY(ToEndpoint(address));
  Fd socket = TRY(make(local.any.sa_family, type));
  if (::bind(socket.get(), &local.any, local.size()) != 0 ||
      (type == SOCK_STREAM && ::listen(socket.get(), SOMAXCONN) != 0)) {
    return FailErrno(Code::kIoError, "cannot listen on ", address.Text());
  }
  return socket;
}

std::uint16_t BoundPort(int socket) { return LocalEndpoint(socket).port(); }

Result<Fd> BeginConnecting(const SocketMaker& make, int type, const Destination& address) {
  const Endpoint remote = TRY(ToEndpoint(address));
  Fd socket = TRY(make(remote.any.sa_family, type));
  if (::connect(socket.get(), &remote.any, remote.size()) != 0 && errno != EINPROGRESS) {
    return Fail(Code::kIoError, ErrnoText(errno));
  }
  return socket;
}

Status FinishConnecting(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  if (::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  if (error != 0) return Fail(Code::kIoError, ErrnoText(error));
  return {};
}

Result<std::vector<std::string>> ResolveName(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(name.c_str(), nullptr, &hints, &found); error != 0) {
    return Fail(Code::kNotFound, "cannot resolve ", name, ": ", ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    ::getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                  NI_NUMERICHOST);
    const auto address = CanonicalAddress(text.data());
    if (address && !Contains(addresses, *address)) addresses.push_back(*address);
  }
  if (addresses.empty()) return Fail(Code::kNotFound, name, " has no usable address");
  return addresses;
}

}  // namespace paddock
