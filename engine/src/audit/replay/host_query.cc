#include "engine/src/audit/replay/host_query.h"

#include <algorithm>

#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// Whether some destination is within both patterns.
bool HostsOverlap(std::string_view one, std::string_view other) {
  // The host, and its port or nothing.
  const auto parts = [](std::string_view pattern) {
    const size_t colon = pattern.ends_with(']') ? std::string_view::npos : pattern.rfind(':');
    return std::pair(pattern.substr(0, colon), pattern.substr(std::min(colon, pattern.size())));
  };
  const auto [host, port] = parts(one);
  const auto [other_host, other_port] = parts(other);
  return (port.empty() || other_port.empty() || port == other_port) &&
         (HostCovers(host, other_host) || HostCovers(other_host, host));
}

}  // namespace

bool MayConnect(const Confinement& confinement, std::string_view host) {
  if (confinement.network != Network::kAllowlist) return confinement.network != Network::kOff;
  return std::ranges::any_of(
      confinement.hosts, [&](const std::string& allowed) { return HostsOverlap(allowed, host); });
}

bool HasLoggedEnd(const CallStory& story) {
  const CallRecord& call = story.record;
  return call.status && call.status != CallStatus::kInterrupted &&
         call.job_status != JobStatus::kRunning;
}

bool ListsAllConnections(const CallStory& story) {
  const std::optional<SandboxFacts>& facts = story.report.result.sandbox;
  return HasLoggedEnd(story) && !story.lists_workspace_only && !story.record.connections_cut &&
         facts && facts->network <= Network::kAllowlist;
}

bool HostQuery::Touched(const CallStory& story) const {
  const auto meant = [&](const std::string& host) { return HostCovers(pattern_, host); };
  return std::ranges::any_of(story.record.connections, meant, &HostConnections::host) ||
         std::ranges::any_of(story.record.denials, meant, &Denial::host);
}

bool HostQuery::MayHaveTouched(const CallStory& story) const {
  const auto may_connect = [&](const Confinement& under) { return MayConnect(under, pattern_); };
  if (std::ranges::any_of(story.hooks, may_connect)) return true;
  const CallRecord& call = story.record;
  if (!story.confinement || story.traits.effect == Effect::kEditsFile) return false;
  // Another program's log states no network.
  if (!call.network || call.denials_cut) return true;
  const std::optional<SandboxFacts>& facts = story.report.result.sandbox;
  if (facts && facts->backend == Backend::kNone) return true;
  return may_connect(*story.confinement) && !ListsAllConnections(story);
}

}  // namespace paddock
