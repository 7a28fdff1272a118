#include "sandbox/src/network/credentials/mediator.h"

#include <array>
#include <charconv>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "sandbox/src/network/credentials/substitution.h"
#include "sandbox/src/network/http.h"

namespace paddock {
namespace {

// Each costs a search of every response.
constexpr size_t kMostSecretForms = 1024;

void AppendBody(std::string& output, std::string_view piece, bool chunked, bool last) {
  if (chunked && !piece.empty()) {
    std::array<char, 16> size{};
    output.append(size.data(), std::to_chars(size.begin(), size.end(), piece.size(), 16).ptr);
    output.append("\r\n").append(piece).append("\r\n");
  } else {
    output.append(piece);
  }
  if (chunked && last) output.append("0\r\n\r\n");
}

bool IsCompressed(const HttpHead& head) {
  return head.has_body && std::ranges::any_of(head.Values("content-encoding"), [](auto coding) {
           return !coding.empty() && AsciiLower(coding) != "identity";
         });
}

// Once checked, these hold a number or "chunked". Blanking a short value in one would leave the
// client unable to find the body's end.
bool IsFraming(const HttpField& field) {
  const std::string name = AsciiLower(field.name);
  return name == "content-length" || name == "transfer-encoding";
}

}  // namespace

Mediator::Exchange::Exchange() : reader(HttpReader::Kind::kRequest) {}

Mediator::Mediator(Options options, std::vector<std::string>& secrets, ConnectionLog& log)
    : options_(std::move(options)), secrets_(secrets), log_(log) {
  exchange_.emplace();
  // A proxy's page for an error may quote the request.
  if (options_.upstream != nullptr && !options_.upstream->user_and_password.empty()) {
    const std::string login = Base64(options_.upstream->user_and_password);
    if (!Contains(secrets_, login)) secrets_.push_back(login);
  }
}

void Mediator::FromClient(std::string_view bytes) {
  from_client_.append(bytes);
  Advance();
}

void Mediator::FromServer(std::string_view bytes) {
  from_server_.append(bytes);
  Advance();
}

void Mediator::ClientEnded() {
  client_ended_ = true;
  Advance();
}

void Mediator::ServerEnded(bool orderly) {
  if (state_ != State::kOpen) return;
  Exchange& exchange = *exchange_;
  if (!exchange.response && exchange.sent && !reused_) {
    to_client += ProxyReply("502 Bad Gateway", "the server sent no reply");
  }
  // A client tries again by itself when a connection that it has reused ends with no reply.
  const bool whole = !exchange.response || (orderly && exchange.response_reader->runs_to_the_end());
  piece_.clear();
  if (exchange.response && whole) SendResponseBody(/*last=*/true);
  state_ = whole ? State::kOver : State::kCut;
}

bool Mediator::Supply(const CredentialTexts& values) {
  if (state_ != State::kOpen) return false;
  for (const std::string& name : std::exchange(wanted_, {})) {
    for (std::string& form :
         Substitute(*exchange_->request, options_.placeholders.at(name), values.at(name))) {
      if (Contains(secrets_, form)) continue;
      if (secrets_.size() >= kMostSecretForms) {
        Refuse("403 Forbidden", Cat("the credential ", name, " was not sent: one call may send ",
                                    kMostSecretForms, " different values and Basic logins"));
        return false;
      }
      secrets_.push_back(std::move(form));
    }
  }
  exchange_->has_credential = true;
  SendRequestHead();
  Advance();
  return true;
}

void Mediator::Refuse(std::string_view status, const std::string& note) {
  if (state_ != State::kOpen) return;
  log_.Note(note);
  wanted_.clear();
  if (!exchange_->response) to_client += ProxyReply(status, note);
  state_ = exchange_->response ? State::kCut : State::kOver;
}

void Mediator::Advance() {
  const auto consume = [](std::string& bytes, const auto& read) {
    std::string_view input = bytes;
    auto result = read(input);
    bytes.erase(0, bytes.size() - input.size());
    return result;
  };
  while (state_ == State::kOpen) {
    const Status request = consume(from_client_, [&](auto& input) { return ReadRequest(input); });
    if (!request) {
      return Refuse("400 Bad Request", Cat("a request to ", options_.destination.Text(),
                                           " was refused: ", request.error().message));
    }
    const Result<bool> over =
        consume(from_server_, [&](auto& input) { return ReadResponse(input); });
    if (!over) {
      return Refuse("502 Bad Gateway", Cat("a response from ", options_.destination.Text(),
                                           " was withheld: ", over.error().message));
    }
    const bool abandoned = client_ended_ && wanted_.empty() && !exchange_->reader.done();
    if (abandoned || (*over && exchange_->last)) state_ = State::kOver;
    if (!*over) return;
    exchange_.emplace();
    reused_ = true;
  }
}

Status Mediator::ReadRequest(std::string_view& input) {
  Exchange& exchange = *exchange_;
  if (!exchange.request) {
    exchange.request = TRY(exchange.reader.ReadHead(input));
    if (!exchange.request) return {};
    TRY(CheckMediatedRequest(*exchange.request, options_.destination));
    exchange.request->EraseHopFields();
    exchange.request->Erase("te");
    for (const auto& [name, placeholder] : options_.placeholders) {
      if (HasPlaceholder(*exchange.request, placeholder)) wanted_.push_back(name);
    }
    if (wanted_.empty()) SendRequestHead();
  }
  if (!exchange.sent || exchange.reader.done()) return {};
  piece_.clear();
  TRY(exchange.reader.ReadBody(input, piece_));
  AppendBody(to_server, piece_, exchange.request->chunked, exchange.reader.done());
  return {};
}

void Mediator::SendRequestHead() {
  HttpHead& head = *exchange_->request;
  if (const UpstreamProxy* const upstream = options_.upstream) {
    head.target = Cat("http://", head.Values("host").front(), head.target);
    if (!upstream->user_and_password.empty())
      head.fields.push_back({"Proxy-Authorization", upstream->Authorization()});
  } else {
    head.Erase("accept-encoding");
    head.fields.push_back({"Accept-Encoding", "identity"});
  }
  if (!head.keep_alive || head.http10)
    head.fields.push_back({"Connection", head.keep_alive ? "keep-alive" : "close"});
  to_server += head.Text();
  exchange_->sent = true;
}

Result<bool> Mediator::ReadResponse(std::string_view& input) {
  Exchange& exchange = *exchange_;
  if (!exchange.sent) {
    if (!input.empty()) state_ = State::kOver;  // Such as the 408 of an idle connection.
    return false;
  }
  while (!exchange.response) {
    using enum HttpReader::Kind;
    HttpReader& reader = exchange.response_reader.emplace(
        exchange.request->method == "HEAD" ? kResponseToHead : kResponse);
    std::optional<HttpHead> head = TRY(reader.ReadHead(input));
    if (!head) return false;
    TRY(SendResponseHead(*std::move(head)));
  }
  if (!exchange.response->has_body) return true;
  piece_.clear();
  TRY(exchange.response_reader->ReadBody(input, piece_));
  const bool done = exchange.response_reader->done();
  SendResponseBody(done);
  return done;
}

void Mediator::SendResponseBody(bool last) {
  exchange_->blanker.Pass(piece_, secrets_, last);
  AppendBody(to_client, piece_, exchange_->response->chunked, last);
}

Status Mediator::SendResponseHead(HttpHead head) {
  Exchange& exchange = *exchange_;
  const bool direct = options_.upstream == nullptr;
  TRY(CheckFraming(head));
  if (head.status == 101) return Fail(Code::kInvalidArguments, "it switches protocols");
  if (!direct && head.status == 407) {
    return Fail(Code::kInvalidArguments, "the upstream proxy ", options_.upstream->address.Text(),
                " ", options_.upstream->LoginFault());
  }
  if (direct && !secrets_.empty() && IsCompressed(head)) {
    return Fail(Code::kInvalidArguments, "it came compressed though none was asked for, so a ",
                "credential in it could not be blanked");
  }
  head.EraseHopFields();
  Blank(head.reason, secrets_);
  for (HttpField& field : head.fields) {
    if (IsFraming(field)) continue;
    Blank(field.name, secrets_);
    Blank(field.value, secrets_);
  }
  const bool interim = head.status / 100 == 1;
  if (!interim) {
    // After an early answer, nobody knows whether the rest of the request will come.
    exchange.last = !head.keep_alive || !exchange.request->keep_alive || !exchange.reader.done();
    if (exchange.last || head.http10 || exchange.request->http10)
      head.fields.push_back({"Connection", exchange.last ? "close" : "keep-alive"});
    if (exchange.has_credential && head.status / 100 == 3) NoteRedirect(head);
  }
  to_client += head.Text();
  if (!interim) exchange.response = std::move(head);
  return {};
}

void Mediator::NoteRedirect(const HttpHead& head) {
  for (std::string_view location : head.Values("location")) {
    const size_t slashes = location.find("//");
    if (slashes == std::string_view::npos || slashes != location.find_first_of("/?#")) continue;
    location.remove_prefix(slashes + 2);
    const auto other = ParseDestination(location.substr(0, location.find_first_of("/?#")));
    const Destination& own = options_.destination;
    if (!other || (other->host == own.host && (other->port == 0 || other->port == own.port)))
      continue;
    log_.Note(Cat(own.Text(), " answered with a redirect to ", other->Text(),
                  ", which gets no credential unless it is bound to one"));
  }
}

}  // namespace paddock
