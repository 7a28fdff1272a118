// All that the proxy decides about a connection that it looks into. Does no input or output.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/src/network/connection_log.h"
#include "sandbox/src/network/credentials/blanker.h"
#include "sandbox/src/network/http_reader.h"
#include "sandbox/src/network/upstream.h"

namespace paddock {

// By the names of credentials.
using CredentialTexts = std::map<std::string, std::string>;

// Takes the bytes of both sides, and gives what each is to be sent. Every message is read and then
// written anew, so the server cannot see another request than was checked. A request is not begun
// until the one before has been answered.
class Mediator {
 public:
  struct Options {
    Destination destination;
    CredentialTexts placeholders;             // Of the credentials that it may be sent.
    const UpstreamProxy* upstream = nullptr;  // The server is this proxy, and not the destination.
  };
  enum class State {
    kOpen,
    kOver,  // The client is to get `to_client`, and then an orderly end.
    kCut,   // A response is incomplete, and must not look whole.
  };

  // `secrets` is all that the call has sent, on any connection. This adds to it, and blanks it.
  Mediator(Options options, std::vector<std::string>& secrets, ConnectionLog& log);

  void FromClient(std::string_view bytes);
  void FromServer(std::string_view bytes);
  void ClientEnded();
  void ServerEnded(bool orderly);

  // The credentials for whose values the present request waits. Answer with one of the next two.
  const std::vector<std::string>& wanted() const { return wanted_; }
  // Each value has passed CheckCredentialValue. Returns whether they were sent.
  bool Supply(const CredentialTexts& values);
  // Ends the connection with a note, and with the same words as a reply if one can still be given.
  void Refuse(std::string_view status, const std::string& note);

  State state() const { return state_; }
  // Whether it holds so little of the client's that more may be read.
  bool has_room() const { return from_client_.size() < kMaxHttpHead; }

  // Whoever sends these empties them.
  std::string to_client;
  std::string to_server;

 private:
  // One request and its response.
  struct Exchange {
    Exchange();

    HttpReader reader;
    std::optional<HttpHead> request;
    bool sent = false;  // Its head has gone to the server.
    bool has_credential = false;
    std::optional<HttpReader> response_reader;
    std::optional<HttpHead> response;  // Its head has gone to the client.
    bool last = false;
    Blanker blanker;
  };

  void Advance();
  Status ReadRequest(std::string_view& input);
  void SendRequestHead();
  // Returns whether the exchange is over.
  Result<bool> ReadResponse(std::string_view& input);
  Status SendResponseHead(HttpHead head);
  void SendResponseBody(bool last);
  void NoteRedirect(const HttpHead& head);

  const Options options_;
  std::vector<std::string>& secrets_;
  ConnectionLog& log_;
  State state_ = State::kOpen;
  std::string from_client_;
  std::string from_server_;
  std::string piece_;  // Of a body. Kept for its capacity.
  std::optional<Exchange> exchange_;
  std::vector<std::string> wanted_;
  bool reused_ = false;
  bool client_ended_ = false;
};

}  // namespace paddock
