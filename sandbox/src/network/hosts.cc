#include "sandbox/src/network/hosts.h"

#include <algorithm>
#include <charconv>

#include "events/src/base/fail.h"
#include "sandbox/src/network/address.h"

namespace paddock {
namespace {

constexpr size_t kMaxHostName = 253;
constexpr size_t kMaxHostLabel = 63;
constexpr std::string_view kWildcard = "*.";
constexpr auto kNowhere = std::string_view::npos;

tl::unexpected<Error> BadHost(std::string_view text, std::string_view why) {
  const std::string shown = text.size() > 2 * kMaxHostName ? "" : Cat(" \"", text, '"');
  return Fail(Code::kInvalidArguments, "invalid host", shown, ": ", why,
              "; hosts look like example.org, *.example.org:443, 127.0.0.1:8080 or [::1]:80");
}

// Separates the port, and takes an IPv6 address out of its brackets. The host is not yet checked.
Result<Destination> SplitPort(std::string_view text) {
  if (text.find_first_of("/@") != kNowhere) {
    return BadHost(text, "leave out the scheme, user, path or prefix length");
  }
  std::string_view host = text;
  Destination destination;
  const bool bare_ipv6 = !text.starts_with('[') && std::ranges::count(text, ':') > 1;
  const size_t colon = text.rfind(':');
  if (colon != kNowhere && !bare_ipv6 && !text.ends_with(']')) {
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + colon + 1, end, destination.port);
    if (parsed.ec != std::errc() || parsed.ptr != end || destination.port == 0) {
      return BadHost(text, "the port must be a number from 1 to 65535");
    }
    host = text.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']') && host.find(':') != kNowhere) {
    host = host.substr(1, host.size() - 2);
  } else if (host.ends_with('.') && !bare_ipv6) {
    host.remove_suffix(1);
  }
  destination.host = AsciiLower(host);
  return destination;
}

Status CheckHostName(std::string_view name, std::string_view text) {
  if (name.empty()) return BadHost(text, "the name is empty");
  if (name.size() > kMaxHostName) return BadHost(text, "the name is over 253 characters long");
  if (name.find('*') != kNowhere) {
    return BadHost(text, "* can only be the first label (for any host, use the outbound network)");
  }
  if (name.find(':') != kNowhere) return BadHost(text, "it is not an IPv6 address");
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != kNowhere) {
    return BadHost(text, "a name has only ASCII letters, digits, - and _ (use its xn-- form)");
  }
  const auto labels = Split(name, '.');
  for (const std::string_view label : labels) {
    if (label.empty() || label.size() > kMaxHostLabel) {
      return BadHost(text, "each label of a name has 1 to 63 characters");
    }
  }
  // Some resolvers read such a name as an address.
  if (labels.back().find_first_not_of("0123456789") == kNowhere ||
      labels.back().starts_with("0x")) {
    return BadHost(text, "it is neither a name nor an address");
  }
  return {};
}

Result<Destination> ParsePattern(std::string_view text) {
  Destination pattern = TRY(SplitPort(text));
  if (auto address = CanonicalAddress(pattern.host)) {
    // Nobody who approves "0x7f.1" can be expected to know what it is.
    if (pattern.host.find(':') == kNowhere && *address != pattern.host) {
      return BadHost(text, Cat("write this address as ", *address));
    }
    pattern.host = *std::move(address);
    return pattern;
  }
  const std::string_view name = pattern.host;
  TRY(CheckHostName(name.starts_with(kWildcard) ? name.substr(kWildcard.size()) : name, text));
  return pattern;
}

}  // namespace

std::string Destination::Text() const {
  const std::string name = host.find(':') == kNowhere ? host : Cat('[', host, ']');
  return port == 0 ? name : Cat(name, ':', port);
}

Result<std::string> ParseHostPattern(std::string_view text) {
  return ParsePattern(text).map(&Destination::Text);
}

bool IsLocalHostPattern(std::string_view pattern) {
  const Result<Destination> named =
      ParseDestination(pattern.starts_with("*.") ? pattern.substr(2) : pattern);
  if (!named || named->host == "localhost" || named->host.ends_with(".localhost")) return true;
  return CanonicalAddress(named->host) && !IsPublicAddress(named->host);
}

Result<Destination> ParseDestination(std::string_view text) {
  Destination destination = TRY(SplitPort(text));
  if (auto address = CanonicalAddress(destination.host)) {
    destination.host = *std::move(address);
  } else {
    TRY(CheckHostName(destination.host, text));
  }
  return destination;
}

bool HostCovers(std::string_view pattern, std::string_view other) {
  const auto outer = ParsePattern(pattern);
  const auto inner = ParsePattern(other);
  if (!outer || !inner || (outer->port != 0 && outer->port != inner->port)) return false;
  if (!outer->host.starts_with(kWildcard)) return outer->host == inner->host;
  return inner->host.ends_with(std::string_view(outer->host).substr(1));
}

bool AnyHostCovers(std::span<const std::string> patterns, std::string_view other) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return HostCovers(pattern, other); });
}

std::vector<std::uint16_t> LoopbackPorts(std::span<const std::string> places) {
  std::vector<std::uint16_t> ports;
  for (std::string_view place : places) {
    if (const size_t scheme = place.find("://"); scheme != place.npos)
      place.remove_prefix(scheme + 3);
    const Result<Destination> named = ParseDestination(place.substr(0, place.find('/')));
    if (named && named->port != 0 &&
        (named->host == "localhost" || IsLoopbackAddress(named->host))) {
      ports.push_back(named->port);
    }
  }
  return ports;
}

}  // namespace paddock
