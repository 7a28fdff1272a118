#include "engine/src/model/resolve.h"

#include "engine/src/model/header.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

void ResolveNetwork(const SessionPolicy& session, bool needed, const Widening& widening,
                    Confinement& confinement) {
  const bool unconfined = session.knobs().mode == Mode::kDangerFullAccess;
  const Network own = unconfined ? Network::kHost : session.knobs().network;
  confinement.network =
      std::max(needed ? own : Network::kOff, widening.network.value_or(Network::kOff));
  if (confinement.network == Network::kAllowlist) {
    confinement.hosts = session.config.value.hosts;
    for (const auto& [grant, source] : session.grants) {
      if (!grant.host.empty()) confinement.hosts.push_back(grant.host);
    }
  }
  // Hosts approved for a call with no network open those hosts, and not the whole allow-list.
  if (!widening.hosts.empty() && confinement.network <= Network::kAllowlist) {
    confinement.network = Network::kAllowlist;
    confinement.hosts.insert(confinement.hosts.end(), widening.hosts.begin(), widening.hosts.end());
  }
  if (confinement.network == Network::kAllowlist) confinement.credentials = session.bindings();
}

}  // namespace

Confinement ResolveConfinement(const SessionPolicy& session, const std::optional<GateVerdict>& gate,
                               const Widening& widening) {
  const bool writes = !gate || gate->write;
  const Mode mode = std::max(writes ? session.knobs().mode : Mode::kReadOnly,
                             widening.mode.value_or(Mode::kReadOnly));
  Confinement confinement = FileRules(mode, session.site(), session.roots());
  if (mode == Mode::kDangerFullAccess) {
    confinement.network = Network::kHost;
    return confinement;
  }
  for (const auto& [grant, source] : session.grants) {
    const fs::path& path = grant.path;
    if (!path.empty() && (writes || widening.mode)) AllowWrites(confinement, path);
  }
  for (const fs::path& path : widening.write_paths) AllowWrites(confinement, path);
  ResolveNetwork(session, !gate || gate->network, widening, confinement);
  return confinement;
}

Confinement HookConfinement(const SessionPolicy& session) {
  Confinement confinement = WithoutOwnSettings(ResolveConfinement(session), session.roots().state);
  // It was written for the host's programs, and a check that lacks one may let everything pass.
  confinement.image.clear();
  return confinement;
}

Policy ResolvePolicy(const SessionPolicy& session, const Confinement& confinement) {
  return Changed(session.knobs(), {confinement.mode, confinement.network});
}

std::vector<AuthoritySource> AuthorityFor(const SessionPolicy& session,
                                          const Confinement& confinement) {
  std::vector<AuthoritySource> authority;
  const auto add = [&](const auto& knob) {
    const AuthoritySource source = session.SourceOf(knob.name);
    if (!Contains(authority, source)) authority.push_back(source);
  };
  add(kModeKnob);
  if (confinement.mode == Mode::kDangerFullAccess) return authority;
  if (session.knobs().network != Network::kOff) add(kNetworkKnob);
  for (const auto& [grant, source] : session.grants) {
    const bool used = grant.path.empty() ? Contains(confinement.hosts, grant.host)
                                         : IsWithinAny(grant.path, confinement.writable);
    if (used) authority.push_back(source);
  }
  for (const auto& [name, active] : session.credentials) {
    if (Contains(confinement.credentials, active.binding)) authority.push_back(active.source);
  }
  return authority;
}

Status CheckRunnable(const Confinement& confinement, const SessionPolicy& session,
                     bool can_connect) {
  TRY(CheckNotExposing(confinement, session.roots()));
  TRY(CheckStaysIsolated(session.header.value, {.mode = confinement.mode}));
  if (can_connect && session.unconfirmed && confinement.network != Network::kOff) {
    return Fail(Code::kSandboxUnavailable,
                "a process of this session may have outlived its call, so it gets no more "
                "network; switch its network off, or make a new session");
  }
  return {};
}

}  // namespace paddock
