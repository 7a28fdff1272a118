#include "sandbox/src/network/http.h"

#include <algorithm>
#include <array>
#include <vector>

#include "events/src/base/fail.h"

namespace paddock {
namespace {

struct HttpHead {
  std::string_view first_line;
  std::vector<std::string_view> fields;
  size_t size = 0;  // With the blank line.
};

std::optional<HttpHead> SplitHead(std::string_view bytes) {
  bytes = bytes.substr(0, kMaxHttpHead);
  // This runs again for every packet, so look for the end before doing anything else.
  const size_t end = std::min(bytes.find("\n\r\n"), bytes.find("\n\n"));
  if (end == std::string_view::npos) return {};
  auto lines = Split(bytes.substr(0, end), '\n');
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return HttpHead{lines.front(), {lines.begin() + 1, lines.end()}, bytes.find('\n', end + 1) + 1};
}

template <typename T>
Result<std::optional<T>> AwaitMore(std::string_view bytes) {
  if (bytes.size() < kMaxHttpHead) return std::nullopt;
  return Fail(Code::kLimitReached, "the headers are longer than ", kMaxHttpHead, " bytes");
}

bool IsHttpToken(std::string_view text) {
  return !text.empty() &&
         AsciiLower(text).find_first_not_of(
             "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~") == std::string::npos;
}

bool HasControlByte(std::string_view text) {
  return std::ranges::any_of(text,
                             [](unsigned char c) { return (c < ' ' && c != '\t') || c == 127; });
}

std::string FieldName(std::string_view field) {
  return AsciiLower(field.substr(0, field.find(':')));
}

// The fields that concern one connection only.
bool IsHopField(std::string_view name) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"connection", "keep-alive", "proxy-authorization", "proxy-connection"});
  return Contains(kNames, name);
}

// Fills in the destination and the start of the head.
Status ReadRequestLine(std::string_view line, ProxyRequest& request) {
  const auto words = Split(line, ' ');
  if (words.size() != 3 || !IsHttpToken(words[0]) || HasControlByte(line) ||
      line.find('\t') != std::string_view::npos ||
      (words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0")) {
    return Fail(Code::kInvalidArguments, "this is not an HTTP/1 request");
  }
  std::string_view target = words[1];
  request.tunnel = words[0] == "CONNECT";
  if (request.tunnel) {
    request.destination = TRY(ParseDestination(target));
    if (request.destination.port == 0) return Fail(Code::kInvalidArguments, "CONNECT needs a port");
    return {};
  }
  constexpr std::string_view kScheme = "http://";
  if (AsciiLower(target.substr(0, kScheme.size())) != kScheme) {
    return Fail(Code::kInvalidArguments, "a proxy takes a whole http:// URL, or CONNECT host:port");
  }
  target = target.substr(kScheme.size(), target.find('#') - kScheme.size());
  std::string_view authority = target.substr(0, target.find_first_of("/?"));
  const std::string_view path = target.substr(authority.size());
  // Some clients leave the user in. They also send it as an Authorization header.
  authority.remove_prefix(authority.rfind('@') + 1);
  request.destination = TRY(ParseDestination(authority));
  request.head = Cat(words[0], path.starts_with('/') ? " " : " /", path, ' ', words[2],
                     "\r\nHost: ", request.destination.Text(), "\r\n");
  if (request.destination.port == 0) request.destination.port = 80;
  return {};
}

}  // namespace

Result<std::optional<ProxyRequest>> ParseProxyRequest(std::string_view bytes) {
  // A TLS or SOCKS client would otherwise wait for its timeout.
  if (!bytes.empty() && !IsHttpToken(bytes.substr(0, 1))) {
    return Fail(Code::kInvalidArguments, "this is not an HTTP/1 request");
  }
  const auto head = SplitHead(bytes);
  if (!head) return AwaitMore<ProxyRequest>(bytes);

  ProxyRequest request{.consumed = head->size};
  TRY(ReadRequestLine(head->first_line, request));
  std::string passed;
  bool upgrade = false;
  for (const std::string_view field : head->fields) {
    const std::string name = FieldName(field);
    if (!IsHttpToken(name) || name.size() == field.size() || HasControlByte(field)) {
      return Fail(Code::kInvalidArguments, "a header is malformed");
    }
    const std::string_view value = Trim(field.substr(name.size() + 1));
    constexpr std::string_view kBasic = "basic ";
    if (name == "proxy-authorization" && AsciiLower(value).starts_with(kBasic)) {
      request.credentials = Trim(value.substr(kBasic.size()));
    }
    upgrade = upgrade || name == "upgrade";
    if (name != "host" && !IsHopField(name)) passed += Cat(field, "\r\n");
  }
  if (!request.tunnel) {
    request.head += Cat(passed, "Connection: ", upgrade ? "Upgrade" : "close", "\r\n\r\n");
  }
  return request;
}

Result<std::optional<ProxyResponse>> ParseProxyResponse(std::string_view bytes) {
  constexpr std::string_view kStart = "HTTP/1.";
  if (!bytes.starts_with(kStart) && !kStart.starts_with(bytes)) {
    return Fail(Code::kInvalidArguments, "the reply is not HTTP/1");
  }
  const auto head = SplitHead(bytes);
  if (!head) return AwaitMore<ProxyResponse>(bytes);

  const std::string_view status = head->first_line.substr(head->first_line.find(' ') + 1);
  if (status.starts_with('1')) {
    return ProxyResponse{std::string(bytes.substr(0, head->size)), !status.starts_with("101"),
                         head->size};
  }
  std::string text = Cat(head->first_line, "\r\n");
  for (const std::string_view field : head->fields) {
    if (!IsHopField(FieldName(field))) text += Cat(field, "\r\n");
  }
  return ProxyResponse{text + "Connection: close\r\n\r\n", false, head->size};
}

std::string ProxyReply(std::string_view status, std::string_view message) {
  const std::string body = Cat("paddock proxy: ", message, '\n');
  return Cat("HTTP/1.1 ", status, "\r\n",
             status.starts_with("407") ? "Proxy-Authenticate: Basic realm=\"paddock\"\r\n" : "",
             "Content-Type: text/plain\r\nContent-Length: ", body.size(),
             "\r\nConnection: close\r\n\r\n", body);
}

std::string BasicCredentials(std::string_view user_and_password) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  unsigned bits = 0;
  int count = 0;
  for (const unsigned char byte : user_and_password) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6; count -= 6) text += kDigits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kDigits[bits << (6 - count) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

}  // namespace paddock
