#include "sandbox/src/network/credentials/substitution.h"

#include <array>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "sandbox/src/network/http.h"

namespace paddock {
namespace {

// A server may send these back in another spelling, show them to others, or answer by what they
// hold. None is a place for a credential.
bool TakesCredentials(const HttpField& field) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"expect", "forwarded", "from", "host", "origin", "range",
                                       "referer", "user-agent", "via", "x-request-id"});
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"accept", "access-control-", "content-", "if-", "x-forwarded-"});
  const std::string name = AsciiLower(field.name);
  return !Contains(kNames, name) &&
         std::ranges::none_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

// "user:password", or empty.
std::string DecodedLogin(const HttpField& field) {
  return FromBase64(BasicLogin(field.value).value_or("")).value_or("");
}

// Returns whether there was any.
bool ReplaceEach(std::string& text, std::string_view old, std::string_view with) {
  std::string changed;
  size_t from = 0;
  for (size_t at = 0; (at = text.find(old, from)) != std::string::npos; from = at + old.size())
    changed.append(text, from, at - from).append(with);
  if (from > 0) text = changed.append(text, from);
  return from > 0;
}

}  // namespace

Status CheckFraming(const HttpHead& head) {
  const std::vector<std::string_view> codings = head.Values("transfer-encoding");
  const std::vector<std::string_view> lengths = head.Values("content-length");
  const bool plain =
      codings.empty() ? lengths.size() <= 1 && !Contains(Join(lengths), ',')
                      : lengths.empty() && !head.http10 && AsciiLower(Join(codings)) == "chunked";
  if (plain) return {};
  return Fail(Code::kInvalidArguments, "Content-Length or Transfer-Encoding is ambiguous");
}

Status CheckMediatedRequest(const HttpHead& head, const Destination& destination) {
  const auto refuse = [](const auto&... why) { return Fail(Code::kInvalidArguments, why...); };
  const std::vector<std::string_view> hosts = head.Values("host");
  if (hosts.size() != 1) return refuse("it needs exactly one Host header");
  const Result<Destination> named = ParseDestination(hosts.front());
  if (!named || named->host != destination.host ||
      (named->port != 0 && named->port != destination.port)) {
    return refuse("its Host header names ", named ? named->Text() : "no host");
  }
  const std::string method = AsciiLower(head.method);
  if (method == "trace" || method == "track" || method == "connect")
    return refuse("the method ", head.method, " is not passed on");
  if (!head.target.starts_with('/') && head.target != "*")
    return refuse("its target is not a path, and could name another host");
  if (head.Has("upgrade")) return refuse("an Upgrade, as to a WebSocket, is not passed on");
  return CheckFraming(head);
}

bool HasPlaceholder(const HttpHead& head, std::string_view placeholder) {
  return std::ranges::any_of(head.fields, [&](const HttpField& field) {
    return (field.value.find(placeholder) != std::string::npos ||
            DecodedLogin(field).find(placeholder) != std::string::npos) &&
           TakesCredentials(field);
  });
}

std::vector<std::string> Substitute(HttpHead& head, std::string_view placeholder,
                                    const std::string& value) {
  std::vector<std::string> forms = {value};
  for (HttpField& field : head.fields) {
    if (!TakesCredentials(field)) continue;
    if (std::string login = DecodedLogin(field); ReplaceEach(login, placeholder, value)) {
      const std::string encoded = Base64(login);
      field.value = "Basic " + encoded;
      forms.push_back(encoded.substr(0, encoded.find('=')));
    } else {
      ReplaceEach(field.value, placeholder, value);
    }
  }
  return forms;
}

}  // namespace paddock
