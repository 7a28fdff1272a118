#include "sandbox/src/network/http.h"

#include "events/src/base/fail.h"

namespace paddock {
namespace {

// Leaves only the path in the target of `head`, and returns whom the URL named.
Result<Destination> TakeAuthority(HttpHead& head) {
  constexpr std::string_view kScheme = "http://";
  std::string_view url = head.target;
  if (AsciiLower(url.substr(0, kScheme.size())) != kScheme) {
    return Fail(Code::kInvalidArguments, "a proxy takes a whole http:// URL, or CONNECT host:port");
  }
  url = url.substr(kScheme.size(), url.find('#') - kScheme.size());
  std::string_view authority = url.substr(0, url.find_first_of("/?"));
  const std::string_view path = url.substr(authority.size());
  // Some clients leave the user in. They also send it as an Authorization header.
  authority.remove_prefix(authority.rfind('@') + 1);
  Destination destination = TRY(ParseDestination(authority));
  head.target = Cat(path.starts_with('/') ? "" : "/", path);
  return destination;
}

}  // namespace

Result<std::optional<ProxyRequest>> ParseProxyRequest(std::string_view bytes) {
  std::string_view rest = bytes;
  std::optional<HttpHead> head = TRY(HttpReader(HttpReader::Kind::kRequest).ReadHead(rest));
  if (!head) return std::nullopt;

  ProxyRequest request{.tunnel = head->method == "CONNECT", .consumed = bytes.size() - rest.size()};
  for (const std::string_view value : head->Values("proxy-authorization")) {
    if (const auto login = BasicLogin(value)) request.credentials = *login;
  }
  if (request.tunnel) {
    request.destination = TRY(ParseDestination(head->target));
    if (request.destination.port == 0) return Fail(Code::kInvalidArguments, "CONNECT needs a port");
    return request;
  }
  request.destination = TRY(TakeAuthority(*head));
  head->EraseHopFields();
  head->Erase("host");
  head->fields.insert(head->fields.begin(), {"Host", request.destination.Text()});
  head->fields.push_back({"Connection", head->Has("upgrade") ? "Upgrade" : "close"});
  request.head = head->Text();
  if (request.destination.port == 0) request.destination.port = 80;
  return request;
}

Result<std::optional<ProxyResponse>> ParseProxyResponse(std::string_view bytes) {
  std::string_view rest = bytes;
  std::optional<HttpHead> head = TRY(HttpReader(HttpReader::Kind::kResponse).ReadHead(rest));
  if (!head) return std::nullopt;
  const bool informational = head->status / 100 == 1;
  if (!informational) {
    head->EraseHopFields();
    head->fields.push_back({"Connection", "close"});
  }
  return ProxyResponse{head->Text(), informational && head->status != 101,
                       bytes.size() - rest.size(), head->status};
}

std::string ProxyReply(std::string_view status, std::string_view message) {
  const std::string body = Cat("paddock proxy: ", message, '\n');
  return Cat("HTTP/1.1 ", status, "\r\n",
             status.starts_with("407") ? "Proxy-Authenticate: Basic realm=\"paddock\"\r\n" : "",
             "Content-Type: text/plain\r\nContent-Length: ", body.size(),
             "\r\nConnection: close\r\n\r\n", body);
}

std::optional<std::string_view> BasicLogin(std::string_view value) {
  constexpr std::string_view kBasic = "basic ";
  if (AsciiLower(value.substr(0, kBasic.size())) != kBasic) return std::nullopt;
  return Trim(value.substr(kBasic.size()));
}

}  // namespace paddock
