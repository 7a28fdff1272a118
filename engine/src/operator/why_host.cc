#include "engine/src/operator/why.h"
#include "presets/src/knobs.h"
#include "sandbox/src/network/address.h"
#include "sandbox/src/network/proxy_policy.h"

namespace paddock {
namespace {

bool NamesLoopback(const Destination& destination) {
  return IsLoopbackAddress(destination.host) || destination.host == "localhost" ||
         destination.host.ends_with(".localhost");
}

// 0 if it has none.
std::uint16_t PortOfPattern(std::string_view pattern) {
  if (pattern.starts_with("*.")) pattern.remove_prefix(2);
  return ParseDestination(pattern).value_or(Destination()).port;
}

// Whether the proxy would connect. Only the loopback's names are known without a lookup.
bool ProxyConnects(const std::vector<std::string>& hosts, const Destination& destination) {
  const ProxyPolicy proxy(hosts);
  constexpr auto kAllow = ProxyPolicy::Ruling::kAllow;
  if (proxy.Judge(destination, {}) != kAllow) return false;
  if (CanonicalAddress(destination.host) || !NamesLoopback(destination)) return true;
  return proxy.JudgeResolved({"127.0.0.1", destination.port}, {}) == kAllow ||
         proxy.JudgeResolved({"::1", destination.port}, {}) == kAllow;
}

// What else a connection to a listed host depends on. Any port but HTTP's is taken for a tunnel's.
std::string FurtherCondition(const NextCommand& next, const Destination& destination) {
  if (const UpstreamProxy* const upstream = next.upstream.For(destination, destination.port != 80))
    return Cat(", and the upstream proxy ", upstream->address.Text(), " must let it through");
  if (CanonicalAddress(destination.host) || NamesLoopback(destination)) return {};
  return ", and it must resolve to an address that is public or listed";
}

HostAccess ThroughTheProxy(const NextCommand& next, const Destination& asked) {
  const std::vector<std::string>& hosts = next.confinement.hosts;
  HostAccess access{.reason = "neither `network.allow` nor a grant lists it"};
  for (const std::string& pattern : hosts) {
    Destination destination = asked;
    if (asked.port == 0) destination.port = PortOfPattern(pattern);
    if (!HostCovers(pattern, destination.Text())) continue;
    const auto grant = std::ranges::find_if(
        next.session.grants, [&](const ActiveGrant& one) { return one.grant.host == pattern; });
    const bool configured = Contains(next.session.config.value.hosts, pattern);
    access.reason = Cat(configured ? "`network.allow`" : GrantInWords(*grant), " lists ", pattern);
    if (!ProxyConnects(hosts, destination)) {
      access.reason += ", but the proxy also needs its address to be listed, such as 127.0.0.1";
      continue;
    }
    access.reachable = true;
    if (!configured) access.grant = grant->grant.id;
    if (destination.port != asked.port) access.reason += ", which is only that port";
    access.reason += FurtherCondition(next, destination);
    break;
  }
  return access;
}

HostAccess AtLevel(const NextCommand& next, const Destination& destination) {
  const Network level = next.confinement.network;
  if (level == Network::kHost) return {.reachable = true, .reason = "any host is open"};
  if (level == Network::kAllowlist) return ThroughTheProxy(next, destination);
  if (NamesLoopback(destination))
    return {.reason = "a command has only its session's own loopback, and not this machine's"};
  if (level == Network::kOff) return {.reason = "no host is open, even a listed or granted one"};
  if (Contains(destination.host, ':')) return {.reason = "there is no IPv6"};
  return {.reachable = true, .reason = "any IPv4 destination is open"};
}

std::string LevelInWords(const NextCommand& next) {
  const Policy knobs = next.session.knobs();
  if (next.held_by_gate()) return next.KnobInWords(kGateKnob.name, Name(knobs.gate));
  if (knobs.mode == Mode::kDangerFullAccess)
    return next.KnobInWords(kModeKnob.name, Name(knobs.mode));
  return next.KnobInWords(kNetworkKnob.name, Name(knobs.network));
}

}  // namespace

Result<HostAccess> ExplainHost(const NextCommand& next, const Diagnosis& machine,
                               const std::string& host) {
  const Destination destination = TRY(ParseDestination(host));
  HostAccess access = AtLevel(next, destination);
  access.reason += "; " + LevelInWords(next);
  const auto lacking = std::ranges::find_if(machine.checks, [&](const Check& check) {
    return !check.ok && check.name == Cat("network ", next.confinement.network);
  });
  if (next.obstacle) {
    access = {.reason = *next.obstacle};
  } else if (access.reachable && lacking != machine.checks.end()) {
    access = {.reason = Cat("this machine lacks the ", lacking->name, ": ", lacking->detail)};
  }
  access.host = destination.Text();
  return access;
}

}  // namespace paddock
