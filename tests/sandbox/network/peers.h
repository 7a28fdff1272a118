// Blocking clients and servers for the two ends of a connection, and a loop to run between them.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "sandbox/src/network/sockets.h"
#include "tests/support/testing.h"

namespace boost::asio {
class io_context;
}

namespace paddock {

// One end of a connection. A read that waits for 30 seconds throws.
class Peer {
 public:
  explicit Peer(Fd socket);
  static Peer To(const Destination& address, const SocketMaker& make = HostSocket,
                 int type = SOCK_STREAM);

  int socket() const { return socket_.get(); }
  void Send(std::string_view bytes) const;
  void StopSending() const;
  // What one read gives. Empty at the end of the stream.
  std::string ReadSome() const;
  std::string ReadHead() const;
  std::string ReadToEnd() const;

 private:
  Fd socket_;
};

// Serves one connection at a time, on a thread of its own.
class TestServer {
 public:
  using Handler = std::function<void(const Peer&)>;

  // Answers every HTTP request with `body`.
  static Handler Saying(const std::string& body);
  static void Echo(const Peer& client);

  explicit TestServer(Handler handler, const Destination& at = {"127.0.0.1"},
                      const SocketMaker& make = HostSocket);
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  ~TestServer();

  const Destination& address() const { return address_; }
  std::string host() const { return address_.Text(); }
  std::string url() const { return Cat("http://", host(), "/"); }
  int connections() const { return connections_; }

 private:
  Fd listener_;
  Destination address_;
  std::atomic<int> connections_ = 0;
  std::thread thread_;
};

// An Asio loop on a thread of its own.
class TestLoop {
 public:
  TestLoop();
  ~TestLoop();

  boost::asio::io_context& io() const;
  // Runs `step` on the loop, and waits for it.
  void Do(const std::function<void()>& step) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace paddock
