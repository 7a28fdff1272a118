#include "engine/src/policy/resolve.h"

namespace paddock {
namespace {

void ResolveNetwork(const Standing& standing, bool needed, const Widening& widening,
                    Confinement& confinement) {
  const bool unconfined = standing.knobs.mode.value == Mode::kDangerFullAccess;
  const Network own = unconfined ? Network::kHost : standing.knobs.network.value;
  confinement.network =
      std::max(needed ? own : Network::kOff, widening.network.value_or(Network::kOff));
  if (confinement.network == Network::kAllowlist) {
    confinement.hosts = standing.config.value.hosts;
    for (const Setting<Grant>& grant : standing.grants) {
      if (!grant.value.host.empty()) confinement.hosts.push_back(grant.value.host);
    }
  }
  // Hosts approved for a call with no network open those hosts, and not the whole allow-list.
  if (!widening.hosts.empty() && confinement.network <= Network::kAllowlist) {
    confinement.network = Network::kAllowlist;
    confinement.hosts.insert(confinement.hosts.end(), widening.hosts.begin(), widening.hosts.end());
  }
}

}  // namespace

Confinement ResolveConfinement(const Standing& standing, const std::optional<GateVerdict>& gate,
                               const Widening& widening) {
  const bool writes = !gate || gate->write;
  const Mode mode = std::max(writes ? standing.knobs.mode.value : Mode::kReadOnly,
                             widening.mode.value_or(Mode::kReadOnly));
  Confinement confinement =
      FileRules(mode, standing.origin.header.site, standing.config.value.roots);
  if (mode == Mode::kDangerFullAccess) {
    confinement.network = Network::kHost;
    return confinement;
  }
  for (const Setting<Grant>& grant : standing.grants) {
    const fs::path& path = grant.value.path;
    if (!path.empty() && (writes || widening.mode)) AllowWrites(confinement, path);
  }
  for (const fs::path& path : widening.write_paths) AllowWrites(confinement, path);
  ResolveNetwork(standing, !gate || gate->network, widening, confinement);
  return confinement;
}

Policy ResolvePolicy(const Standing& standing, const Confinement& confinement) {
  return Changed(standing.knobs.policy(), {confinement.mode, confinement.network});
}

std::vector<AuthorityRecord> StandingAuthority(const Standing& standing,
                                               const Confinement& confinement) {
  std::vector<AuthorityRecord> authority;
  const auto add = [&](const auto& knob) {
    const AuthorityRecord source = knob.seq < 0
                                       ? AuthorityRecord{"default", standing.config.seq, "config"}
                                       : AuthorityRecord{"switch", knob.seq, knob.by};
    if (!Contains(authority, source)) authority.push_back(source);
  };
  add(standing.knobs.mode);
  if (confinement.mode == Mode::kDangerFullAccess) return authority;
  if (standing.knobs.network.value != Network::kOff) add(standing.knobs.network);
  for (const Setting<Grant>& grant : standing.grants) {
    const bool used = grant.value.path.empty()
                          ? Contains(confinement.hosts, grant.value.host)
                          : IsWithinAny(grant.value.path, confinement.writable);
    if (used) authority.push_back({"grant", grant.seq, grant.by});
  }
  return authority;
}

}  // namespace paddock
