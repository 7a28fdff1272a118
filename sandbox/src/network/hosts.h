// The destinations that an allow-list names. Pure functions: nothing is resolved.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

namespace paddock {

// The one spelling of a pattern such as "example.org", "*.example.org:443", "127.0.0.1:8080" or
// "[::1]:80", or kInvalidArguments. Without a port it means every port. "*.example.org" means
// every name beneath example.org, at any depth, and not example.org itself.
[[nodiscard]] Result<std::string> ParseHostPattern(std::string_view text);

// Whether every destination of `other`, a pattern or a "host:port", is within `pattern`. False if
// either is malformed.
bool HostCovers(std::string_view pattern, std::string_view other);
bool AnyHostCovers(std::span<const std::string> patterns, std::string_view other);

// Whether a pattern names this machine, or an address that is not public. Any other name is refused
// by the proxy if it leads to one.
bool IsLocalHostPattern(std::string_view pattern);

// The ports of the loopback that these patterns or proxies' URLs name.
std::vector<std::uint16_t> LoopbackPorts(std::span<const std::string> places);

struct Destination {
  std::string host;        // A lower-case name, or an address as CanonicalAddress spells it.
  std::uint16_t port = 0;  // 0: none was given.

  // As a pattern or a Denial spells it.
  std::string Text() const;
  bool operator==(const Destination&) const = default;
};

// The "host" or "host:port" of a request, or kInvalidArguments. Unlike a pattern it has no
// wildcard, and may spell an address in any way that a resolver would take for one.
[[nodiscard]] Result<Destination> ParseDestination(std::string_view text);

}  // namespace paddock
