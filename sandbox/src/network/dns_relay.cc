#include "sandbox/src/network/dns_relay.h"

#include <sys/socket.h>

#include <array>

#include "events/src/base/strings.h"
#include "sandbox/src/network/address.h"
#include "sandbox/src/network/tunnel.h"

namespace paddock {
namespace {

constexpr std::uint16_t kDnsPort = 53;
constexpr size_t kMaxResolvers = 3;  // The C library ignores the rest.
constexpr size_t kMaxDnsQueries = 64;
constexpr size_t kMaxDnsStreams = 16;
constexpr auto kDnsPatience = std::chrono::seconds(10);

using Datagram = std::array<char, 65536>;

}  // namespace

std::vector<Destination> LoopbackResolvers(std::string_view resolv_conf) {
  constexpr std::string_view kKeyword = "nameserver";
  std::vector<std::string> named;
  for (const std::string_view line : Split(resolv_conf, '\n')) {
    if (!line.starts_with(kKeyword) || named.size() == kMaxResolvers) continue;
    const std::string_view rest = Trim(line.substr(kKeyword.size()));
    const auto address = CanonicalAddress(rest.substr(0, rest.find_first_of(" \t#;%")));
    if (address) named.push_back(*address == "0.0.0.0" ? "127.0.0.1" : *address);
  }
  if (named.empty()) named.emplace_back("127.0.0.1");
  std::vector<Destination> resolvers;
  for (const std::string& address : named) {
    const Destination resolver{address, kDnsPort};
    if (IsLoopbackAddress(address) && !Contains(resolvers, resolver)) resolvers.push_back(resolver);
  }
  return resolvers;
}

struct DnsRelay::Query {
  WatchedFd resolver;
  Alarm deadline;
};

class DnsRelay::Stream {
 public:
  Stream(const DnsRelay& relay, WatchedFd client, std::function<void()> close)
      : client_(std::move(client)),
        resolver_(relay.io_,
                  BeginConnecting(HostSocket, SOCK_STREAM, relay.resolver_).value_or(Fd())),
        tunnel_(relay.io_, client_, resolver_, {.idle = kDnsPatience}, std::move(close)) {}

 private:
  WatchedFd client_;
  WatchedFd resolver_;
  Tunnel tunnel_;
};

DnsRelay::DnsRelay(boost::asio::io_context& io, Fd datagrams, Fd listener, Destination resolver,
                   Acceptor::Budget budget)
    : io_(io),
      resolver_(std::move(resolver)),
      datagrams_(io, std::move(datagrams)),
      streams_(io, std::move(listener), kMaxDnsStreams, std::move(budget),
               [this](WatchedFd client, std::function<void()> close) {
                 return std::make_shared<Stream>(*this, std::move(client), std::move(close));
               }) {
  AwaitQuery();
}

DnsRelay::~DnsRelay() = default;

void DnsRelay::AwaitQuery() {
  if (datagrams_.get() < 0) return;
  datagrams_.WhenReadable([this] {
    Forward();
    AwaitQuery();
  });
}

// Whatever goes wrong, the datagram is dropped and its client asks again.
void DnsRelay::Forward() {
  Datagram question;
  sockaddr_storage client{};
  socklen_t client_size = sizeof client;
  const ssize_t size = ::recvfrom(datagrams_.get(), question.data(), question.size(), 0,
                                  reinterpret_cast<sockaddr*>(&client), &client_size);
  if (size < 0) return;
  auto socket = BeginConnecting(HostSocket, SOCK_DGRAM, resolver_);
  if (!socket || ::send(socket->get(), question.data(), size, MSG_NOSIGNAL) < 0) return;

  if (queries_.size() == kMaxDnsQueries) queries_.pop_front();
  const auto query = queries_.insert(queries_.end(), {{io_, *std::move(socket)}, Alarm(io_)});
  query->deadline.Set(kDnsPatience, [this, query] { queries_.erase(query); });
  query->resolver.WhenReadable([this, query, client, client_size] {
    Datagram answer;
    const ssize_t count = ::recv(query->resolver.get(), answer.data(), answer.size(), 0);
    // With no resolver there, an empty answer makes the client move on without a long wait.
    ::sendto(datagrams_.get(), answer.data(), std::max<ssize_t>(count, 0), MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&client), client_size);
    queries_.erase(query);
  });
}

}  // namespace paddock
