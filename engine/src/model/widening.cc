#include "engine/src/model/widening.h"

#include "events/src/base/utf8.h"
#include "sandbox/src/network/hosts.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
Status CheckGrantable(const fs::path& path, const Roots& roots, const Confinement& visible) {
  TRY(CheckNotExposing(path, roots));
  const bool special = IsWithinAny(path, {"/proc", "/sys", "/dev"}) && !IsWithin(path, "/dev/shm");
  if (special || AccessAt(visible, path) == Access::kHidden || !IsUtf8(path.native())) {
    return Fail(Code::kInvalidArguments, path,
                " is hidden or special, and cannot be made writable by itself; only "
                "danger-full-access reaches it");
  }
  return {};
}

bool Widens(const Confinement& confinement, const fs::path& path) {
  if (confinement.mode == Mode::kDangerFullAccess) return false;
  Confinement widened = confinement;
  AllowWrites(widened, path);
  return widened != confinement;
}

bool IsWider(const Confinement& one, const Confinement& other) {
  if (other.mode == Mode::kDangerFullAccess) return false;
  if (one.mode > other.mode || one.network > other.network) return true;
  const auto unlisted = [&](const std::string& host) { return !AnyHostCovers(other.hosts, host); };
  if (other.network == Network::kAllowlist && std::ranges::any_of(one.hosts, unlisted)) return true;
  // Access changes only at a path that one of them names.
  const auto laxer = [&](const fs::path& path) {
    return AccessAt(one, path) > AccessAt(other, path);
  };
  for (const Confinement* rules : {&one, &other}) {
    for (const auto* paths : {&rules->writable, &rules->protect, &rules->hide, &rules->readable}) {
      if (std::ranges::any_of(*paths, laxer)) return true;
    }
  }
  return false;
}

Status CheckInBounds(const Widening& request, const Site& site) {
  if (!site.isolated) return {};
  const auto beyond = [](const auto&... what) {
    return Fail(Code::kEscalationOutOfBounds, "this session is isolated, so nobody can allow it ",
                what..., ". Go on without it, or tell the user.");
  };
  if (request.mode == Mode::kDangerFullAccess) return beyond("full access");
  if (request.network > Network::kAllowlist) return beyond("the network ", *request.network);
  for (const std::string& host : request.hosts) {
    if (IsLocalHostPattern(host)) return beyond("to reach the local or private address ", host);
  }
  const auto inside = [&](const fs::path& path) { return IsWithinAny(path, site.bounds); };
  if (std::ranges::all_of(request.write_paths, inside)) return {};
  return beyond("to write outside ", Join(site.bounds, " and "));
}

Result<Widening> WiderParts(const Widening& request, const Confinement& present, const Roots& roots,
                            const Confinement& visible) {
  Widening wider;
  if (request.mode > present.mode) wider.mode = request.mode;
  if (wider.mode == Mode::kDangerFullAccess) return wider;
  for (const fs::path& path : request.write_paths) {
    if (!Widens(present, path)) continue;
    TRY(CheckGrantable(path, roots, visible));
    if (!Contains(wider.write_paths, path)) wider.write_paths.push_back(path);
  }
  if (request.network > present.network) wider.network = request.network;
  if (wider.network.value_or(present.network) > Network::kAllowlist) return wider;
  for (const std::string& host : request.hosts) {
    if (!AnyHostCovers(present.hosts, host) && !Contains(wider.hosts, host)) {
      wider.hosts.push_back(host);
    }
  }
  return wider;
}

}  // namespace paddock
