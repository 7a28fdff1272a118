#include "sandbox/src/network/acceptor.h"

#include <sys/socket.h>

namespace paddock {

Acceptor::Acceptor(boost::asio::io_context& io, Fd listener, size_t max_connections, Budget budget,
                   Serve serve)
    : io_(io),
      listener_(io, std::move(listener)),
      max_connections_(max_connections),
      budget_(std::move(budget)),
      serve_(std::move(serve)),
      retry_(io) {
  Await();
}

Acceptor::~Acceptor() { *budget_ += connections_.size(); }

void Acceptor::Await() {
  listener_.WhenReadable([this] { Accept(); });
}

void Acceptor::Accept() {
  const bool room = connections_.size() < max_connections_ && *budget_ > 0;
  Fd client(room ? ::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1);
  if (!client) {
    // Room can appear in another acceptor, or anywhere in a process that is out of descriptors.
    retry_.Set(std::chrono::milliseconds(20), [this] { Await(); });
    return;
  }
  --*budget_;
  const auto slot = connections_.emplace(connections_.end());
  *slot = serve_(WatchedFd(io_, std::move(client)), [this, slot] {
    ++*budget_;
    connections_.erase(slot);
  });
  Await();
}

}  // namespace paddock
