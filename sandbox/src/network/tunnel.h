#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "sandbox/src/async/waits.h"
#include "sandbox/src/network/connection_log.h"

namespace paddock {

// Copies bytes both ways between two stream sockets, which it borrows, holding at most one read of
// each. The end of one direction is passed on, and the other continues. Never raises SIGPIPE.
class Tunnel {
 public:
  struct Options {
    std::string to_client;  // Each is sent first.
    std::string to_server;
    bool http = false;  // Whether the server's bytes begin with a head for ParseProxyResponse.
    std::chrono::milliseconds idle{};
    HostTally* tally = nullptr;  // Counts the bytes to and from the server.
  };

  // Calls `done`, which must destroy it, when both directions have ended, the client is gone, or
  // nothing has moved for `idle`.
  Tunnel(boost::asio::io_context& io, WatchedFd& client, WatchedFd& server, Options options,
         std::function<void()> done);
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;
  ~Tunnel() = default;

 private:
  struct Direction {
    WatchedFd& from;
    WatchedFd& to;
    std::string unsent;
    bool in_head = false;
    std::string head;
    bool drained = false;  // Nothing more will be read.
    bool ended = false;
  };

  void Receive(Direction& direction);
  void PassHeads(Direction& direction);
  void Send(Direction& direction);
  void AwaitIdleness();
  void Finish();

  Direction up_;
  Direction down_;
  std::chrono::milliseconds idle_;
  HostTally* tally_;
  std::chrono::steady_clock::time_point last_moved_;
  Alarm alarm_;
  std::function<void()> done_;
};

}  // namespace paddock
