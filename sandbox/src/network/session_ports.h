// Where there is no network namespace: which of the host's loopback ports are a session's own.
// The launcher uses this too.
#pragma once

#include "sandbox/src/network/endpoint.h"

namespace paddock {

// The session's listening sockets are members of an epoll set that its calls share. The set holds
// no socket open, and the kernel takes one out when it is closed. Any thread.
class SessionPorts {
 public:
  enum class Holder {
    kAnother,  // Something else listens on the port, at whatever address, or nothing can be told.
    kNobody,
    kSession,  // The session listens at this very address and port.
  };

  explicit SessionPorts(int set) : set_(set) {}  // Borrows the set.

  // Sets errno when it fails.
  [[nodiscard]] bool Add(int listener) const;
  Holder HolderOf(const Endpoint& endpoint) const;
  // Whether the session listens at ::ffff:127.0.0.1, as a server does that asked for both families.
  bool HasDualStackListener(std::uint16_t port) const;

 private:
  bool Has(std::uint16_t port, std::uint64_t inode) const;

  int set_;
};

}  // namespace paddock
