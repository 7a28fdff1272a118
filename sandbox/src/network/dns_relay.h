// A command reads the host's resolv.conf. Where that names a resolver on the loopback, as with
// systemd-resolved, dnsmasq or Docker, nobody would answer on the command's own loopback.
#pragma once

#include <list>
#include <string_view>
#include <vector>

#include "sandbox/src/network/acceptor.h"
#include "sandbox/src/network/sockets.h"

namespace paddock {

// The loopback resolvers that the C library would use, given the text of resolv.conf.
std::vector<Destination> LoopbackResolvers(std::string_view resolv_conf);

// Passes what arrives on two sockets in the command's network to one resolver in the engine's.
class DnsRelay {
 public:
  DnsRelay(boost::asio::io_context& io, Fd datagrams, Fd listener, Destination resolver,
           Acceptor::Budget budget);
  DnsRelay(const DnsRelay&) = delete;
  DnsRelay& operator=(const DnsRelay&) = delete;
  ~DnsRelay();

 private:
  struct Query;
  class Stream;

  void AwaitQuery();
  void Forward();

  boost::asio::io_context& io_;
  Destination resolver_;
  WatchedFd datagrams_;
  std::list<Query> queries_;  // Oldest first.
  Acceptor streams_;
};

}  // namespace paddock
