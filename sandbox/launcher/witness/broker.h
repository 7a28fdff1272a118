// A loopback for a command that has no network namespace. Landlock refuses it every TCP bind and
// connect. So the launcher makes its sockets, keeps a copy of each, and binds or connects that, to
// an address that it has copied and judged. Whatever else the command tries, the kernel refuses.
#pragma once

#include <atomic>
#include <deque>

#include "sandbox/launcher/protocol.h"
#include "sandbox/launcher/witness/caller.h"
#include "sandbox/src/network/session_ports.h"

namespace paddock::launcher {

// Must live until the process exits.
class Broker {
 public:
  explicit Broker(const Plan& plan);

  Response Socket(const Caller& caller);
  Response Bind(const Caller& caller, Endpoint local);
  Response Listen(const Caller& caller);
  Response Connect(const Caller& caller, Endpoint peer);

 private:
  struct Attempt;
  struct Copy {
    ino_t inode = 0;
    Fd socket;
  };
  using Sockets = std::deque<Copy>;  // Oldest first.

  Sockets::iterator Find(const Caller& caller);
  int BindCopy(int socket, Endpoint local) const;
  void Finish(Attempt& attempt);

  const Plan& plan_;
  const SessionPorts ports_{kNetworkFd};
  // Those that neither listen nor are connected. A copy of any other would keep it from closing.
  Sockets unused_;
  std::size_t max_unused_ = 0;
  std::atomic<int> attempts_ = 0;
};

}  // namespace paddock::launcher
