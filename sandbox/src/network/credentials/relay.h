// Moves the bytes of a connection that the proxy looks into. Mediator decides what they are.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "sandbox/src/network/credentials/call_credentials.h"
#include "sandbox/src/network/credentials/channel.h"

namespace paddock {

// It borrows both sockets, which must be destroyed with it, and holds at most a few reads of each.
class HttpRelay {
 public:
  struct Options {
    Mediator::Options mediation;
    bool tls = false;
    std::string from_client;               // What has been read already.
    std::chrono::milliseconds patience{};  // For a handshake, a value, or the client's close.
    std::chrono::milliseconds idle{};
  };
  struct Call {
    CallCredentials& credentials;
    ConnectionLog& log;
    HostTally& tally;
  };

  // Calls `done`, which must destroy it, when the connection is over.
  HttpRelay(boost::asio::io_context& io, WatchedFd& client, WatchedFd& server, Options options,
            Call call, std::function<void()> done);
  HttpRelay(const HttpRelay&) = delete;
  HttpRelay& operator=(const HttpRelay&) = delete;
  ~HttpRelay();

 private:
  enum class Phase { kServerHandshake, kClientHandshake, kExchanges, kEnding, kLingering };

  // Each of these goes as far as it can, and may end in `done`.
  void Pump();
  void Secure();
  void Exchange();
  void End();

  // Each returns whether there may be more to read at once.
  bool ReadClient();
  bool ReadServer();
  void FetchValue();
  void OnValue(const std::string& name, Result<std::string> value);
  void NoteUse(const std::string& name);

  void PumpSoon();
  void Finish();
  void Abort(const std::string& note);

  const Destination destination_;
  const std::chrono::milliseconds patience_;
  const std::chrono::milliseconds idle_;
  const Call call_;
  std::function<void()> done_;
  WatchedFd& client_socket_;
  ProxyChannel client_;
  ProxyChannel server_;
  Mediator mediator_;
  Phase phase_;
  bool client_ended_ = false;
  bool announce_end_ = true;
  CredentialTexts values_;                    // For the present request.
  std::optional<std::stop_source> fetching_;  // Of one more.
  Alarm soon_;
  Alarm deadline_;
  Alarm revoked_;
  std::map<std::string, std::stop_callback<std::function<void()>>> on_revocation_;
};

}  // namespace paddock
