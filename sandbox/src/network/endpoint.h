// An internet address and port, as the kernel takes them. The launcher uses this too.
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <string>

#include "events/src/base/strings.h"

namespace paddock {

union Endpoint {
  sockaddr_in6 six;
  sockaddr_in four;
  sockaddr any;

  // 127.0.0.1, or its like in IPv6.
  static Endpoint Loopback(int family, std::uint16_t port, bool mapped) {
    const in_addr_t address = htonl(INADDR_LOOPBACK);
    if (family == AF_INET) return {.four = {AF_INET, htons(port), {address}}};
    Endpoint made{.six = {AF_INET6, htons(port), 0, in6addr_loopback}};
    if (mapped) made.six.sin6_addr = Mapped(address);
    return made;
  }

  bool is_internet() const { return any.sa_family == AF_INET || any.sa_family == AF_INET6; }
  socklen_t size() const { return any.sa_family == AF_INET ? sizeof four : sizeof six; }
  std::uint16_t port() const { return ntohs(four.sin_port); }

  // An IPv4 address is mapped, so that each address has one form.
  in6_addr address() const {
    return any.sa_family == AF_INET ? Mapped(four.sin_addr.s_addr) : six.sin6_addr;
  }
  bool is_ipv4() const {
    const in6_addr whole = address();
    return IN6_IS_ADDR_V4MAPPED(&whole);
  }
  bool is_unspecified() const {
    return is_ipv4() ? address().s6_addr32[3] == 0 : IN6_IS_ADDR_UNSPECIFIED(&six.sin6_addr);
  }
  bool is_loopback() const {
    return is_ipv4() ? address().s6_addr[12] == IN_LOOPBACKNET
                     : IN6_IS_ADDR_LOOPBACK(&six.sin6_addr);
  }

  // "address:port"
  std::string Text() const {
    const in6_addr whole = address();
    std::array<char, INET6_ADDRSTRLEN> text{};
    ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &whole.s6_addr[is_ipv4() ? 12 : 0], text.data(),
                text.size());
    return is_ipv4() ? Cat(text.data(), ":", port()) : Cat("[", text.data(), "]:", port());
  }

 private:
  static in6_addr Mapped(in_addr_t address) {
    in6_addr mapped{};
    mapped.s6_addr32[2] = htonl(0xffff);
    mapped.s6_addr32[3] = address;
    return mapped;
  }
};

// Its port is 0 if the socket is not bound.
inline Endpoint LocalEndpoint(int socket) {
  Endpoint local{};
  socklen_t size = sizeof local;
  ::getsockname(socket, &local.any, &size);
  return local;
}

}  // namespace paddock
