#include "sandbox/src/network/proxy.h"

#include <sys/socket.h>

#include <array>
#include <deque>
#include <optional>

#include "events/src/base/fail.h"
#include "sandbox/src/network/address.h"
#include "sandbox/src/network/http.h"
#include "sandbox/src/network/tunnel.h"

namespace paddock {

// Reads one request, judges it, connects, and then only copies. Exactly one thing is awaited at a
// time, besides the deadline.
class Proxy::Connection {
 public:
  Connection(Proxy& proxy, WatchedFd client, std::function<void()> close)
      : proxy_(proxy),
        context_(proxy.context_),
        client_(std::move(client)),
        close_(std::move(close)),
        deadline_(context_.io) {
    deadline_.Set(context_.limits.head, [this] { Close(); });
    client_.WhenReadable([this] { ReadRequest(); });
  }

 private:
  using Ruling = ProxyPolicy::Ruling;

  // Whether the client is still there.
  bool Receive() {
    std::array<char, 16384> buffer;
    const ssize_t count = ::recv(client_.get(), buffer.data(), buffer.size(), 0);
    if (count > 0) received_.append(buffer.data(), count);
    return count > 0 || (count < 0 && errno == EAGAIN);
  }

  void ReadRequest() {
    if (!Receive()) return Close();
    auto request = ParseProxyRequest(received_);
    if (!request) {
      const bool too_long = request.error().code == Code::kLimitReached;
      return Reply(too_long ? "431 Request Header Fields Too Large" : "400 Bad Request",
                   request.error().message);
    }
    if (!*request) return client_.WhenReadable([this] { ReadRequest(); });
    request_ = std::move(request->value());
    Route();
  }

  void Route() {
    const std::string& host = request_.destination.host;
    const Ruling verdict = proxy_.policy_.Judge(request_.destination, request_.credentials);
    if (verdict == Ruling::kAskPassword) return AskPassword();
    if (verdict == Ruling::kRefuse) return TryOwnLoopback();
    if (CanonicalAddress(host)) return ConnectTo({host});

    // Only a listed name is looked up: the query itself would carry data out.
    deadline_.Set(context_.limits.resolve, [this] {
      lookup_.reset();
      Reply("504 Gateway Timeout", Cat("no answer when resolving ", request_.destination.host));
    });
    lookup_ = context_.resolvers.Run([resolve = context_.resolve, host] { return resolve(host); },
                                     [this](const Result<std::vector<std::string>>& addresses) {
                                       if (!addresses)
                                         return Reply("502 Bad Gateway", addresses.error().message);
                                       RouteResolved(*addresses);
                                     });
  }

  // What is judged here is what gets connected to, so a second answer from DNS changes nothing.
  void RouteResolved(const std::vector<std::string>& addresses) {
    std::deque<std::string> allowed;
    bool password_would_help = false;
    for (const std::string& address : addresses) {
      const Destination resolved{address, request_.destination.port};
      const Ruling verdict = proxy_.policy_.JudgeResolved(resolved, request_.credentials);
      if (verdict == Ruling::kAllow) allowed.push_back(address);
      password_would_help = password_would_help || verdict == Ruling::kAskPassword;
      // Of several to ask for, a server is likeliest to listen on the IPv4 one.
      if (!unlisted_address_ || unlisted_address_->host.find(':') != std::string::npos) {
        unlisted_address_ = resolved;
      }
    }
    if (!allowed.empty()) return ConnectTo(std::move(allowed));
    if (password_would_help) return AskPassword();
    TryOwnLoopback();
  }

  // To the command, a loopback address that is not listed means its session's own. The proxy's
  // port there was picked by chance, so whoever names it means a server of the host's.
  void TryOwnLoopback() {
    const std::string& host = request_.destination.host;
    if (request_.destination.port == proxy_.port_) return Deny();
    inside_ = true;
    if (host == "localhost") return ConnectTo({"127.0.0.1", "::1"});
    if (IsLoopbackAddress(host)) return ConnectTo({host});
    Deny();
  }

  void ConnectTo(std::deque<std::string> addresses) {
    addresses_ = std::move(addresses);
    TryNextAddress("");
  }

  void TryNextAddress(std::string failure) {
    server_.reset();
    while (!addresses_.empty()) {
      trying_ = {addresses_.front(), request_.destination.port};
      addresses_.pop_front();
      if (HolderOfPort() != SessionPorts::Holder::kSession) continue;
      auto socket = BeginConnecting(inside_ ? proxy_.inside_ : HostSocket, SOCK_STREAM, trying_);
      if (socket) return AwaitServer(*std::move(socket));
      failure = socket.error().message;
    }
    if (inside_) return Deny();
    Reply("502 Bad Gateway", Cat("cannot connect to ", request_.destination.Text(), ": ", failure));
  }

  // Only a port of a loopback that is shared with the host can be another's.
  SessionPorts::Holder HolderOfPort() const {
    if (!inside_ || !proxy_.ports_) return SessionPorts::Holder::kSession;
    const Result<Endpoint> endpoint = ToEndpoint(trying_);
    return endpoint ? proxy_.ports_->HolderOf(*endpoint) : SessionPorts::Holder::kAnother;
  }

  void AwaitServer(Fd socket) {
    deadline_.Set(context_.limits.connect, [this] { TryNextAddress(ErrnoText(ETIMEDOUT)); });
    WatchedFd& server = server_.emplace(context_.io, std::move(socket));
    server.WhenWritable([this, &server] {
      const Status connected = FinishConnecting(server.get());
      if (!connected) return TryNextAddress(connected.error().message);
      if (HolderOfPort() == SessionPorts::Holder::kAnother) return TryNextAddress("");
      deadline_.Cancel();
      Tunnel::Options options{
          .to_client = request_.tunnel ? "HTTP/1.1 200 Connection established\r\n\r\n" : "",
          .to_server = request_.head + received_.substr(request_.consumed),
          .http = !request_.tunnel,
          .idle = context_.limits.idle};
      tunnel_.emplace(context_.io, client_, server, std::move(options), [this] { Close(); });
    });
  }

  void Deny() {
    const std::string name = request_.destination.Text();
    proxy_.policy_.Deny(request_.destination);
    if (!unlisted_address_) {
      return Reply("403 Forbidden", Cat("the sandbox's network policy does not allow ", name));
    }
    proxy_.policy_.Deny(*unlisted_address_);
    Reply("403 Forbidden", Cat(name, " resolves to the private address ", unlisted_address_->Text(),
                               ", which the sandbox's network policy does not allow"));
  }

  void AskPassword() {
    Reply("407 Proxy Authentication Required", "send the user and password from $http_proxy");
  }

  void Reply(std::string_view status, std::string_view message) {
    const std::string reply = ProxyReply(status, message);  // Small enough for one send.
    ::send(client_.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
    ::shutdown(client_.get(), SHUT_WR);
    deadline_.Set(context_.limits.head, [this] { Close(); });
    Discard();
  }

  // Closing with input unread would reset the connection, and could cost the client the reply.
  void Discard() {
    client_.WhenReadable([this] {
      received_.clear();
      if (!Receive()) return Close();
      Discard();
    });
  }

  void Close() { std::exchange(close_, {})(); }

  Proxy& proxy_;
  const ProxyContext& context_;
  WatchedFd client_;
  std::function<void()> close_;
  Alarm deadline_;
  std::string received_;
  ProxyRequest request_;
  Offload::Ticket lookup_;
  std::optional<Destination> unlisted_address_;
  std::deque<std::string> addresses_;  // Not yet tried.
  bool inside_ = false;                // Whether they are in the command's network.
  Destination trying_;
  std::optional<WatchedFd> server_;
  std::optional<Tunnel> tunnel_;
};

Proxy::Proxy(const ProxyContext& context, Fd listener, SocketMaker inside,
             std::vector<std::string> hosts, std::optional<SessionPorts> ports)
    : context_(context),
      inside_(std::move(inside)),
      ports_(ports),
      policy_(std::move(hosts)),
      port_(BoundPort(listener.get())),
      acceptor_(context.io, std::move(listener), context.limits.connections, context.budget,
                [this](WatchedFd client, std::function<void()> close) {
                  return std::make_shared<Connection>(*this, std::move(client), std::move(close));
                }) {}

std::map<std::string, std::string> Proxy::Environment() const {
  const std::string url = Cat("http://", policy_.login(), "@127.0.0.1:", port_);
  const std::string bypassed = policy_.Bypassed();
  return {{"http_proxy", url}, {"HTTP_PROXY", url}, {"https_proxy", url},   {"HTTPS_PROXY", url},
          {"all_proxy", url},  {"ALL_PROXY", url},  {"no_proxy", bypassed}, {"NO_PROXY", bypassed}};
}

}  // namespace paddock
