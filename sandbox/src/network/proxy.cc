#include "sandbox/src/network/proxy.h"

#include <sys/socket.h>

#include <array>
#include <deque>
#include <optional>

#include "events/src/base/fail.h"
#include "sandbox/src/network/address.h"
#include "sandbox/src/network/credentials/relay.h"
#include "sandbox/src/network/http.h"
#include "sandbox/src/network/tunnel.h"

namespace paddock {

// Reads one request, judges it, connects, and hands both sockets to a Tunnel or an HttpRelay.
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

  // Whether the peer is still there.
  static bool Receive(const WatchedFd& socket, std::string& into) {
    std::array<char, 16384> buffer;
    const ssize_t count = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (count > 0) into.append(buffer.data(), count);
    return count > 0 || (count < 0 && errno == EAGAIN);
  }

  // Whom it connects to.
  const Destination& peer() const {
    return upstream_ != nullptr ? upstream_->address : request_.destination;
  }

  void ReadRequest() {
    if (!Receive(client_, received_)) return Close();
    auto request = ParseProxyRequest(received_);
    if (!request) {
      const bool too_long = request.error().code == Code::kLimitReached;
      return Reply(too_long ? "431 Request Header Fields Too Large" : "400 Bad Request",
                   request.error().message);
    }
    if (!*request) return client_.WhenReadable([this] { ReadRequest(); });
    request_ = std::move(request->value());
    received_.replace(0, request_.consumed, request_.head);
    Route();
  }

  void Route() {
    const Ruling verdict = proxy_.policy_.Judge(request_.destination, request_.credentials);
    if (verdict == Ruling::kAskPassword) return AskPassword();
    if (verdict == Ruling::kRefuse) return TryOwnLoopback();
    upstream_ = context_.upstream.For(request_.destination, request_.tunnel);
    const std::string& host = peer().host;
    if (CanonicalAddress(host)) return ConnectTo({host});

    // Only a listed name is looked up: the query itself would carry data out.
    deadline_.Set(context_.limits.resolve, [this] {
      lookup_.reset();
      FailToConnect("504 Gateway Timeout", Cat("no answer when resolving ", peer().host));
    });
    lookup_ = context_.resolvers.Run([resolve = context_.resolve, host] { return resolve(host); },
                                     [this](const Result<std::vector<std::string>>& addresses) {
                                       if (!addresses)
                                         return FailToConnect("502 Bad Gateway",
                                                              addresses.error().message);
                                       RouteResolved(*addresses);
                                     });
  }

  // What is judged here is what gets connected to, so a second answer from DNS changes nothing.
  void RouteResolved(const std::vector<std::string>& addresses) {
    if (upstream_ != nullptr) return ConnectTo({addresses.begin(), addresses.end()});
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
      trying_ = {addresses_.front(), peer().port};
      addresses_.pop_front();
      if (HolderOfPort() != SessionPorts::Holder::kSession) continue;
      auto socket = BeginConnecting(inside_ ? proxy_.inside_ : HostSocket, SOCK_STREAM, trying_);
      if (socket) return AwaitServer(*std::move(socket));
      failure = socket.error().message;
    }
    if (inside_) return Deny();
    FailToConnect("502 Bad Gateway", Cat("cannot connect to ", peer().Text(), ": ", failure));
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
      upstream_ != nullptr&& request_.tunnel ? AskUpstreamForTunnel() : Establish();
    });
  }

  void AskUpstreamForTunnel() {
    const std::string request = upstream_->ConnectRequest(request_.destination);
    ::send(server_->get(), request.data(), request.size(), MSG_NOSIGNAL);  // It is small.
    deadline_.Set(context_.limits.resolve + context_.limits.connect, [this] {
      FailToConnect("504 Gateway Timeout", Cat("no answer about ", request_.destination.Text()));
    });
    server_->WhenReadable([this] { ReadUpstreamsAnswer(); });
  }

  // Only its status is passed on, since the rest may quote the login.
  void ReadUpstreamsAnswer() {
    const bool open = Receive(*server_, from_server_);
    const auto parsed = ParseProxyResponse(from_server_);
    if (open && parsed && !*parsed) return server_->WhenReadable([this] { ReadUpstreamsAnswer(); });
    const ProxyResponse answer = parsed.value_or(std::nullopt).value_or(ProxyResponse());
    from_server_.erase(0, answer.consumed);
    if (answer.status / 100 == 2) return Establish();
    FailToConnect("502 Bad Gateway",
                  Cat("it gave no tunnel to ", request_.destination.Text(),
                      answer.status == 0 ? "" : Cat(" (status ", answer.status, ")"),
                      answer.status == 407 ? Cat(", and ", upstream_->LoginFault()) : ""));
  }

  void Establish() {
    deadline_.Cancel();
    if (!inside_) {
      tally_ = &proxy_.log_.Open(request_.destination);
      placeholders_ = proxy_.credentials_.PlaceholdersFor(request_.destination);
    }
    if (!request_.tunnel) return ServeWithoutTls();
    constexpr std::string_view kEstablished = "HTTP/1.1 200 Connection established\r\n\r\n";
    ::send(client_.get(), kEstablished.data(), kEstablished.size(), MSG_NOSIGNAL);
    if (placeholders_.empty() || !from_server_.empty()) return Copy();
    deadline_.Set(context_.limits.idle, [this] { Close(); });
    server_->WhenReadable([this] {
      if (!tunnel_ && !relay_) Copy();
    });
    AwaitFirstByte();
  }

  // A tunnel to a bound host may carry another protocol, such as SSH, or one whose server begins.
  void AwaitFirstByte() {
    constexpr char kTlsHandshake = 0x16;
    if (!received_.empty()) return received_[0] == kTlsHandshake ? Relay(true) : ServeWithoutTls();
    client_.WhenReadable([this] {
      if (tunnel_) return;
      Receive(client_, received_) ? AwaitFirstByte() : Copy();
    });
  }

  void ServeWithoutTls() {
    const bool on_loopback = upstream_ == nullptr && IsLoopbackAddress(trying_.host);
    if (on_loopback && !placeholders_.empty()) return Relay(false);
    for (const auto& [name, placeholder] : std::exchange(placeholders_, {})) {
      if (!request_.tunnel || received_.find(placeholder) != std::string::npos) {
        proxy_.log_.Note(Cat("the credential ", name, " is not sent to ",
                             request_.destination.Text(), " over plain HTTP; use https"));
      }
    }
    // An upstream proxy would serve a second request on this connection for any host.
    upstream_ != nullptr && !request_.tunnel ? Relay(false) : Copy();
  }

  void Copy() {
    deadline_.Cancel();
    Tunnel::Options options{.to_client = std::move(from_server_),
                            .to_server = std::move(received_),
                            .http = !request_.tunnel,
                            .idle = context_.limits.idle,
                            .tally = tally_};
    tunnel_.emplace(context_.io, client_, *server_, std::move(options), [this] { Close(); });
  }

  void Relay(bool tls) {
    deadline_.Cancel();
    HttpRelay::Options options{
        {request_.destination, std::move(placeholders_), request_.tunnel ? nullptr : upstream_},
        tls,
        std::move(received_),
        context_.limits.head,
        context_.limits.idle};
    relay_ = std::make_unique<HttpRelay>(context_.io, client_, *server_, std::move(options),
                                         HttpRelay::Call{proxy_.credentials_, proxy_.log_, *tally_},
                                         [this] { Close(); });
  }

  // Few programs show why a tunnel failed, and the fault of an upstream proxy is not the command's.
  void FailToConnect(std::string_view status, const std::string& why) {
    server_.reset();
    if (upstream_ == nullptr) return Reply(status, why);
    const std::string note = Cat("the upstream proxy ", peer().Text(), " failed: ", why);
    proxy_.log_.Note(note);
    Reply(status, note);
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
      if (!Receive(client_, received_)) return Close();
      Discard();
    });
  }

  void Close() { std::exchange(close_, {})(); }

  Proxy& proxy_;
  const ProxyContext& context_;
  WatchedFd client_;
  std::function<void()> close_;
  Alarm deadline_;
  std::string received_;  // From the client. Once there is a request: what the server is to get.
  ProxyRequest request_;
  const UpstreamProxy* upstream_ = nullptr;
  Offload::Ticket lookup_;
  std::optional<Destination> unlisted_address_;
  std::deque<std::string> addresses_;  // Not yet tried.
  bool inside_ = false;                // Whether they are in the command's network.
  Destination trying_;
  std::optional<WatchedFd> server_;
  std::string from_server_;
  HostTally* tally_ = nullptr;  // Null for the session's own servers.
  CredentialTexts placeholders_;
  std::optional<Tunnel> tunnel_;
  std::unique_ptr<HttpRelay> relay_;
};

Proxy::Proxy(const ProxyContext& context, Fd listener, SocketMaker inside,
             std::vector<std::string> hosts, std::optional<SessionPorts> ports,
             CredentialAccess credentials)
    : context_(context),
      inside_(std::move(inside)),
      ports_(ports),
      policy_(std::move(hosts)),
      credentials_(std::move(credentials)),
      port_(BoundPort(listener.get())),
      acceptor_(context.io, std::move(listener), context.limits.connections, context.budget,
                [this](WatchedFd client, std::function<void()> close) {
                  return std::make_shared<Connection>(*this, std::move(client), std::move(close));
                }) {}

void Proxy::RunAlongside(const Proxy* other) {
  if (other == nullptr) return policy_.RunAlongside({});
  policy_.RunAlongside(other->policy_.hosts());
  for (const CredentialBinding& binding : credentials_.bindings()) {
    if (!Contains(other->credentials_.bindings(), binding)) policy_.Guard(binding.hosts);
  }
}

void Proxy::Describe(Execution& execution) const {
  execution.connections = log_.Entries();
  execution.connections_cut = log_.cut();
  execution.proxy_notes = log_.notes();
  for (const std::string& name : credentials_.unanswered()) {
    std::string note = UnansweredNote(name);
    if (!Contains(execution.proxy_notes, note)) execution.proxy_notes.push_back(std::move(note));
  }
}

std::map<std::string, std::string> Proxy::Environment() const {
  const std::string url = Cat("http://", policy_.login(), "@127.0.0.1:", port_);
  const std::string bypassed = policy_.Bypassed();
  std::map<std::string, std::string> variables = {
      {"http_proxy", url}, {"HTTP_PROXY", url}, {"https_proxy", url},   {"HTTPS_PROXY", url},
      {"all_proxy", url},  {"ALL_PROXY", url},  {"no_proxy", bypassed}, {"NO_PROXY", bypassed}};
  variables.insert(credentials_.placeholders().begin(), credentials_.placeholders().end());
  return variables;
}

}  // namespace paddock
