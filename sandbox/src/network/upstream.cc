#include "sandbox/src/network/upstream.h"

#include <charconv>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/address.h"
#include "sandbox/src/network/sockets.h"

namespace paddock {
namespace {

std::string PercentDecoded(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte == '%' && at + 2 < text.size()) {
      const char* const digits = &text[at + 1];
      unsigned char decoded = 0;
      if (std::from_chars(digits, digits + 2, decoded, 16).ptr == digits + 2) {
        byte = decoded;
        at += 2;
      }
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// The first of these variables that is not empty, each in lower case before upper.
std::string_view FirstSet(const char* const* environment,
                          std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    for (const char* const* entry = environment; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (text.starts_with(prefix) && text != prefix) return text.substr(prefix.size());
    }
  }
  return {};
}

struct AddressRange {
  in6_addr start;
  unsigned bits = 0;

  bool Holds(const in6_addr& address) const {
    for (unsigned bit = 0; bit < bits; ++bit) {
      if (((start.s6_addr[bit / 8] ^ address.s6_addr[bit / 8]) & (0x80U >> (bit % 8))) != 0)
        return false;
    }
    return true;
  }
};

std::optional<AddressRange> ParseRange(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const std::optional<std::string> address = CanonicalAddress(text.substr(0, slash));
  if (!address) return std::nullopt;
  const Result<Endpoint> start = ToEndpoint({*address});
  std::uint8_t bits = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + slash + 1, end, bits);
  if (!start || parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  const AddressRange range{start->address(), bits + (start->is_ipv4() ? 96U : 0U)};
  return range.bits <= 128 ? std::optional(range) : std::nullopt;
}

Result<Destination> ParseDomain(std::string_view entry) {
  if (entry.starts_with('*')) entry.remove_prefix(1);
  if (entry.starts_with('.')) entry.remove_prefix(1);
  return ParseDestination(entry);
}

bool Exempts(std::string_view entry, const Destination& destination) {
  if (entry == "*") return true;
  if (const std::optional<AddressRange> range = ParseRange(entry)) {
    const Result<Endpoint> endpoint = ToEndpoint(destination);
    return endpoint && range->Holds(endpoint->address());
  }
  const Result<Destination> domain = ParseDomain(entry);
  return domain && (domain->port == 0 || domain->port == destination.port) &&
         (destination.host == domain->host || destination.host.ends_with("." + domain->host));
}

// To another machine these would mean that machine.
bool NamesThisMachine(const std::string& host) {
  return IsLoopbackAddress(host) || host == "localhost" || host.ends_with(".localhost") ||
         host == "0.0.0.0" || host == "::";
}

}  // namespace

std::string UpstreamProxy::Authorization() const { return "Basic " + Base64(user_and_password); }

std::string_view UpstreamProxy::LoginFault() const {
  return user_and_password.empty() ? "wants a login, which the engine lacks; tell the user"
                                   : "refuses the engine's login; tell the user";
}

std::string UpstreamProxy::ConnectRequest(const Destination& destination) const {
  return Cat("CONNECT ", destination.Text(), " HTTP/1.1\r\nHost: ", destination.Text(), "\r\n",
             user_and_password.empty() ? "" : Cat("Proxy-Authorization: ", Authorization(), "\r\n"),
             "\r\n");
}

Result<UpstreamProxy> ParseUpstream(std::string_view url) {
  const auto invalid = [] {
    return Fail(Code::kInvalidConfig,
                "a proxy's URL looks like http://host:port or http://user:password@host:port; "
                "https and SOCKS proxies are not supported");
  };
  if (const size_t scheme = url.find("://"); scheme < url.find('@')) {
    if (AsciiLower(url.substr(0, scheme)) != "http") return invalid();
    url.remove_prefix(scheme + 3);
  }
  UpstreamProxy proxy;
  if (const size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::string_view login = url.substr(0, at);
    proxy.user_and_password = PercentDecoded(login) + (Contains(login, ':') ? "" : ":");
    url.remove_prefix(at + 1);
  }
  if (url.ends_with('/')) url.remove_suffix(1);
  const Result<Destination> address = ParseDestination(url);
  if (!address) return invalid();
  proxy.address = {address->host, address->port == 0 ? std::uint16_t{80} : address->port};
  return proxy;
}

Status CheckNoProxyEntry(std::string_view entry) {
  if (entry == "*" || ParseRange(entry) || ParseDomain(entry)) return {};
  return Fail(Code::kInvalidConfig, '"', FirstChars(entry, 80),
              "\" is none of example.org, example.org:443, 192.0.2.7, 10.0.0.0/8 or *");
}

UpstreamRoutes UpstreamRoutes::From(const SandboxOptions& options, const char* const* environment) {
  bool ignored = false;
  const auto proxy = [&](std::string_view lower, std::string_view upper) {
    const std::string_view url =
        options.upstream ? std::string_view(*options.upstream)
                         : FirstSet(environment, {lower, upper, "all_proxy=", "ALL_PROXY="});
    Result<UpstreamProxy> parsed = url.empty() ? Fail(Code::kNotFound, "") : ParseUpstream(url);
    ignored = ignored || (!url.empty() && !parsed);
    return parsed ? std::optional(*std::move(parsed)) : std::nullopt;
  };
  UpstreamRoutes routes{proxy("http_proxy=", "HTTP_PROXY="), proxy("https_proxy=", "HTTPS_PROXY=")};
  routes.ignores_a_variable = ignored;
  if (options.no_proxy) {
    routes.no_proxy = *options.no_proxy;
    return routes;
  }
  for (const std::string_view entry :
       Split(FirstSet(environment, {"no_proxy=", "NO_PROXY="}), ',')) {
    if (!entry.empty() && CheckNoProxyEntry(Trim(entry))) routes.no_proxy.emplace_back(Trim(entry));
  }
  return routes;
}

const UpstreamProxy* UpstreamRoutes::For(const Destination& destination, bool tunnel) const {
  const std::optional<UpstreamProxy>& proxy = tunnel ? for_tunnels : for_http;
  const auto exempts = [&](const std::string& entry) { return Exempts(entry, destination); };
  if (!proxy || NamesThisMachine(destination.host) || std::ranges::any_of(no_proxy, exempts))
    return nullptr;
  return &*proxy;
}

}  // namespace paddock
