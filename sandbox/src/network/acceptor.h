#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>

#include "sandbox/src/async/waits.h"

namespace paddock {

// Accepts connections and owns whatever serves them. Beyond its limits, clients wait in the
// kernel's queue and cost the engine nothing.
class Acceptor {
 public:
  // How many more connections the acceptors that share it may hold between them.
  using Budget = std::shared_ptr<std::size_t>;
  // Returns the object that serves `client`. That calls `close`, from a callback of its own, to be
  // destroyed.
  using Serve = std::function<std::shared_ptr<void>(WatchedFd client, std::function<void()> close)>;

  Acceptor(boost::asio::io_context& io, Fd listener, std::size_t max_connections, Budget budget,
           Serve serve);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  ~Acceptor();

 private:
  void Await();
  void Accept();

  boost::asio::io_context& io_;
  WatchedFd listener_;
  std::size_t max_connections_;
  Budget budget_;
  Serve serve_;
  Alarm retry_;
  std::list<std::shared_ptr<void>> connections_;
};

}  // namespace paddock
