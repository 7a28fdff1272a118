// Whatever the proxy's parser accepts must name one destination, and say the same to that server.
#include <string>
#include <string_view>

#include "events/src/base/strings.h"
#include "sandbox/src/network/http.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

void CheckForwardedHead(const ProxyRequest& request) {
  FUZZ_CHECK(request.head.find("\r\n\r\n") + 4 == request.head.size());
  const std::string lower = AsciiLower(request.head);
  int hosts = 0;
  for (const std::string_view line : Split(lower, '\n')) {
    FUZZ_CHECK(line.empty() || line.find('\r') + 1 == line.size());
    FUZZ_CHECK(!line.starts_with("proxy-authorization:"));
    if (!line.starts_with("host:")) continue;
    ++hosts;
    const auto named = ParseDestination(Trim(line.substr(5)));
    FUZZ_CHECK(named && named->host == request.destination.host);
  }
  FUZZ_CHECK(hosts == 1);
}

void CheckRequest(std::string_view bytes) {
  const auto parsed = ParseProxyRequest(bytes);
  if (!parsed) return;
  FUZZ_CHECK(*parsed || bytes.size() < kMaxHttpHead);
  if (!*parsed) return;
  const ProxyRequest& request = parsed->value();

  // How the bytes were cut into packets makes no difference.
  FUZZ_CHECK(request.consumed <= bytes.size() && request.consumed <= kMaxHttpHead);
  FUZZ_CHECK(ParseProxyRequest(bytes.substr(0, request.consumed)).value_or(std::nullopt) ==
             request);
  const auto shorter = ParseProxyRequest(bytes.substr(0, request.consumed - 1));
  FUZZ_CHECK(shorter && !*shorter);

  // Its denial can be asked for as it stands, and then allows it.
  const std::string text = request.destination.Text();
  FUZZ_CHECK(request.destination.port != 0 && ParseHostPattern(text).value_or("") == text);
  FUZZ_CHECK(HostCovers(text, text));

  if (!request.tunnel) CheckForwardedHead(request);
}

void CheckResponse(std::string_view bytes) {
  const auto parsed = ParseProxyResponse(bytes).value_or(std::nullopt);
  FUZZ_CHECK(!parsed || (parsed->consumed > 0 && parsed->consumed <= bytes.size()));
}

}  // namespace

FUZZ_TARGET(proxy_request, input) {
  CheckRequest(input);
  CheckResponse(input);
}

}  // namespace paddock
