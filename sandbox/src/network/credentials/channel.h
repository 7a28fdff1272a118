// One side of a connection that the proxy looks into: a socket, with or without TLS.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sandbox/src/async/waits.h"
#include "sandbox/src/network/credentials/authority.h"

namespace paddock {

// Never blocks, and never raises SIGPIPE.
class ProxyChannel {
 public:
  enum class Input {
    kMore,         // The buffer is full, and nothing will announce the rest.
    kBlocked,      // `wake` follows when there is more.
    kEnded,        // In good order.
    kUnannounced,  // The socket ended in good order, but TLS did not.
    kBroken,
  };
  struct Received {
    std::string_view bytes;
    Input then = Input::kBroken;
  };

  // Borrows `socket`, of which `early` has been read already. `wake` is called when something that
  // could not go on now can, and may destroy this.
  ProxyChannel(WatchedFd& socket, std::string early, std::function<void()> wake);
  ProxyChannel(const ProxyChannel&) = delete;
  ProxyChannel& operator=(const ProxyChannel&) = delete;
  ~ProxyChannel();

  // Returns whether it could.
  bool UseTls(TlsSession session);
  bool uses_tls() const { return tls_ != nullptr; }
  // Takes the handshake further, and returns whether it is complete. The error says why it failed.
  [[nodiscard]] Result<bool> Handshake();
  // What the client has sent as SNI, or empty.
  std::string_view server_name() const;

  Received Receive(std::span<char> buffer);
  // Takes all of `bytes`. If the peer has gone, they are dropped.
  void Send(std::string& bytes);
  // Whether all has gone to the kernel. If not, `wake` follows.
  bool Flush();
  bool broken() const { return broken_; }
  // Queues TLS's notice that nothing more follows.
  void AnnounceEnd();
  // Makes the socket's close a reset.
  void ResetOnClose();

 private:
  struct Bio;

  // As recv.
  ssize_t ReadSocket(std::span<char> buffer);
  void Await(bool& waiting, void (WatchedFd::*when)(std::function<void()>));

  WatchedFd& socket_;
  std::string early_;
  const std::function<void()> wake_;
  TlsSession tls_;
  std::string unsent_;
  std::size_t sent_ = 0;  // Of `unsent_`.
  bool socket_ended_ = false;
  bool broken_ = false;  // A write has failed.
  bool awaits_input_ = false;
  bool awaits_room_ = false;
};

}  // namespace paddock
