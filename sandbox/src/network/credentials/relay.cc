#include "sandbox/src/network/credentials/relay.h"

#include <sys/socket.h>

#include <array>

#include "events/src/base/fail.h"

namespace paddock {
namespace {

using ReadBuffer = std::array<char, size_t{128} << 10U>;

}  // namespace

HttpRelay::HttpRelay(boost::asio::io_context& io, WatchedFd& client, WatchedFd& server,
                     Options options, Call call, std::function<void()> done)
    : destination_(options.mediation.destination),
      patience_(options.patience),
      idle_(options.idle),
      call_(call),
      done_(std::move(done)),
      client_socket_(client),
      client_(client, std::move(options.from_client), [this] { Pump(); }),
      server_(server, {}, [this] { Pump(); }),
      mediator_(std::move(options.mediation), call.credentials.secrets(), call.log),
      phase_(options.tls ? Phase::kServerHandshake : Phase::kExchanges),
      soon_(io),
      deadline_(io),
      revoked_(io) {
  deadline_.Set(patience_, [this] {
    Abort(Cat("the TLS handshake with ", destination_.Text(), " timed out"));
  });
  PumpSoon();
}

HttpRelay::~HttpRelay() {
  if (fetching_) fetching_->request_stop();
}

void HttpRelay::Pump() {
  if (phase_ == Phase::kExchanges) return Exchange();
  phase_ < Phase::kExchanges ? Secure() : End();
}

// The client's handshake waits for the server's, so that it fails if the server is not trusted.
void HttpRelay::Secure() {
  const TlsAuthority& authority = call_.credentials.authority();
  const std::string host = destination_.Text();
  if (phase_ == Phase::kServerHandshake) {
    if (!server_.uses_tls() && (!server_.UseTls(authority.ConnectTo(destination_.host)) ||
                                !client_.UseTls(authority.ServeAs(destination_.host)))) {
      return Abort(Cat("OpenSSL could not set up TLS for ", host));
    }
    const Result<bool> verified = server_.Handshake();
    if (!verified) return Abort(Cat("nothing was sent to ", host, ": ", verified.error().message));
    if (!*verified) return;
    phase_ = Phase::kClientHandshake;
  }
  const Result<bool> accepted = client_.Handshake();
  if (const std::string_view name = client_.server_name(); !name.empty()) {
    const Result<Destination> named = ParseDestination(name);
    if (!named || named->host != destination_.host) {
      return Abort(Cat("a connection to ", host, " was refused: its TLS server name (SNI) is ",
                       named ? named->host : "no host"));
    }
  }
  if (!accepted) {
    return Abort(Cat("a program broke off TLS for ", host, " (", accepted.error().message,
                     "); for a host with a credential it must trust the certificates in "
                     "$SSL_CERT_FILE"));
  }
  if (!*accepted) return;
  phase_ = Phase::kExchanges;
  Exchange();
}

void HttpRelay::Exchange() {
  // One read of each side, and only while the other takes what it is sent.
  const bool client_has_more = ReadClient();
  const bool server_has_more = ReadServer();
  FetchValue();
  call_.tally.bytes_out += std::ssize(mediator_.to_server);
  server_.Send(mediator_.to_server);
  client_.Send(mediator_.to_client);
  const bool server_takes = server_.Flush();
  const bool client_takes = client_.Flush();

  if (mediator_.state() == Mediator::State::kCut) return Abort({});
  if (client_.broken() || (client_ended_ && client_.uses_tls())) return Finish();
  if (mediator_.state() == Mediator::State::kOver) {
    phase_ = Phase::kEnding;
    if (announce_end_) client_.AnnounceEnd();
    return End();
  }
  if (!fetching_) deadline_.Set(idle_, [this] { Abort({}); });
  if ((client_has_more && server_takes && mediator_.has_room()) ||
      (server_has_more && client_takes))
    PumpSoon();
}

bool HttpRelay::ReadClient() {
  if (client_ended_) return false;
  if (!server_.Flush() || !mediator_.has_room()) return true;
  ReadBuffer buffer;
  const auto [bytes, then] = client_.Receive(buffer);
  mediator_.FromClient(bytes);
  client_ended_ = then > ProxyChannel::Input::kBlocked;
  if (client_ended_) mediator_.ClientEnded();
  return then == ProxyChannel::Input::kMore;
}

bool HttpRelay::ReadServer() {
  using enum ProxyChannel::Input;
  if (!client_.Flush()) return true;
  ReadBuffer buffer;
  const auto [bytes, then] = server_.Receive(buffer);
  call_.tally.bytes_in += std::ssize(bytes);
  mediator_.FromServer(bytes);
  if (then > kBlocked && mediator_.state() == Mediator::State::kOpen) {
    announce_end_ = then == kEnded;  // The client judges such an end as it would the server's own.
    mediator_.ServerEnded(then != kBroken);
  }
  return then == kMore;
}

// Asked anew for each request, so that neither a revocation nor a new value comes too late.
void HttpRelay::FetchValue() {
  if (fetching_ || mediator_.wanted().empty()) return;
  const std::string name = mediator_.wanted()[values_.size()];
  deadline_.Set(patience_, [this, name] {
    if (!fetching_) return;
    fetching_->request_stop();
    mediator_.Refuse("504 Gateway Timeout", UnansweredNote(name));
    Pump();
  });
  call_.credentials.Fetch(name, fetching_.emplace().get_token(),
                          std::bind_front(&HttpRelay::OnValue, this, name));
}

void HttpRelay::OnValue(const std::string& name, Result<std::string> value) {
  fetching_.reset();
  PumpSoon();
  if (!value) {
    return mediator_.Refuse("502 Bad Gateway",
                            Cat("the credential ", name, " was not sent to ", destination_.Text(),
                                ": ", value.error().message));
  }
  values_[name] = *std::move(value);
  if (values_.size() < mediator_.wanted().size()) return;
  const CredentialTexts values = std::exchange(values_, {});
  if (!mediator_.Supply(values)) return;
  for (const auto& sent : values) NoteUse(sent.first);
}

void HttpRelay::NoteUse(const std::string& name) {
  if (!Contains(call_.tally.credentials, name)) call_.tally.credentials.push_back(name);
  on_revocation_.try_emplace(name, call_.credentials.revocation(name), [this, name] {
    revoked_.Set({}, [this, name] {
      Abort(Cat("a connection to ", destination_.Text(),
                " was closed: ", call_.credentials.WhyGone(Cat("the credential ", name))));
    });
  });
}

// Closing with input unread would reset the connection, and could cost the client the reply.
void HttpRelay::End() {
  if (phase_ == Phase::kEnding) {
    const bool flushed = client_.Flush();
    deadline_.Set(flushed ? patience_ : idle_, [this] { Finish(); });
    if (!flushed) return;
    ::shutdown(client_socket_.get(), SHUT_WR);
    phase_ = Phase::kLingering;
  }
  ReadBuffer buffer;
  const ProxyChannel::Input then = client_.Receive(buffer).then;
  if (then > ProxyChannel::Input::kBlocked) return Finish();
  if (then == ProxyChannel::Input::kMore) PumpSoon();
}

void HttpRelay::PumpSoon() {
  soon_.Set({}, [this] { Pump(); });
}

void HttpRelay::Finish() { std::exchange(done_, {})(); }

void HttpRelay::Abort(const std::string& note) {
  if (!note.empty()) call_.log.Note(note);
  client_.ResetOnClose();
  Finish();
}

}  // namespace paddock
