#include "engine/src/policy/widening.h"

#include "engine/src/policy/resolve.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/hosts.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

// More than these are no longer a narrow request, or one that a person would read.
constexpr size_t kMostHintedPaths = 8;

Confinement RulesOf(Mode mode, const Standing& standing) {
  return FileRules(mode, standing.origin.header.site, standing.config.value.roots);
}

// Adds `path` to `roots` unless one of them holds it, in the place of those that it holds.
void AddCovering(std::vector<fs::path>& roots, const fs::path& path) {
  if (IsWithinAny(path, roots)) return;
  std::erase_if(roots, [&](const fs::path& root) { return IsWithin(root, path); });
  roots.push_back(path);
}

// What must be writable for a denied attempt to go through.
fs::path RootFor(const Denial& denial, const Confinement& confinement) {
  const bool in_place = denial.op == Op::kWrite || denial.op == Op::kMetadata;
  const bool itself = in_place || Contains(confinement.protect, denial.path);
  return NearestExisting(itself ? denial.path : denial.path.parent_path());
}

void RequestFiles(const SandboxFacts& facts, const Standing& standing, Widening& request) {
  // As the call had it, which the gate may have made narrower than the session's.
  const GateVerdict narrowed{.write = facts.mode >= standing.knobs.mode.value};
  const Confinement present = ResolveConfinement(standing, narrowed);
  const Confinement next = RulesOf(Mode::kWorkspaceWrite, standing);
  bool grantable = !facts.denials.empty();
  bool next_would_do =
      facts.mode == Mode::kReadOnly && CheckNotExposing(next, standing.config.value.roots);
  for (const Denial& denial : facts.denials) {
    if (denial.path.empty()) continue;
    const fs::path root = RootFor(denial, present);
    grantable = grantable && CheckGrantable(root, standing) && Widens(present, root);
    next_would_do = next_would_do && AccessAt(next, denial.path) == Access::kWrite;
    AddCovering(request.write_paths, root);
  }
  const bool whole_workspace = IsWithinAny(present.workspace, request.write_paths);
  const bool few = request.write_paths.size() <= kMostHintedPaths;
  if (grantable && few && !(whole_workspace && next_would_do)) return;
  request.write_paths.clear();
  request.mode = next_would_do ? Mode::kWorkspaceWrite : Mode::kDangerFullAccess;
}

void RequestNetwork(const SandboxFacts& facts, Widening& request) {
  for (const Denial& denial : facts.denials) {
    if (denial.host.empty()) continue;
    // Only the proxy learns names, and only it can let one host through.
    const Result<std::string> host = ParseHostPattern(denial.host);
    if (facts.network == Network::kAllowlist && host && !denial.host.ends_with(":53")) {
      request.hosts.push_back(*host);
    } else {
      request.network = facts.network < Network::kOutbound ? Network::kOutbound : Network::kHost;
    }
  }
  if (request.network) request.hosts.clear();
}

}  // namespace

Status CheckGrantable(const fs::path& path, const Standing& standing) {
  TRY(CheckNotExposing(path, standing.config.value.roots));
  const bool special = IsWithinAny(path, {"/proc", "/sys", "/dev"}) && !IsWithin(path, "/dev/shm");
  const Confinement rules = WithLinksFollowed(RulesOf(Mode::kReadOnly, standing));
  if (special || AccessAt(rules, path) == Access::kHidden || !IsUtf8(path.native())) {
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

Result<Widening> WiderParts(const Widening& request, const Confinement& present,
                            const Standing& standing) {
  Widening wider;
  if (request.mode > present.mode) wider.mode = request.mode;
  if (wider.mode == Mode::kDangerFullAccess) return wider;
  for (const fs::path& written : request.write_paths) {
    if (IsWithin(Normal(written), present.scratch)) continue;
    const fs::path path = NearestExisting(written);
    if (!Widens(present, path)) continue;
    TRY(CheckGrantable(path, standing));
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

Widening NarrowestRequest(const SandboxFacts& facts, const Standing& standing) {
  Widening request;
  const bool network_only =
      !facts.denials.empty() && std::ranges::all_of(facts.denials, &fs::path::empty, &Denial::path);
  if (!network_only) RequestFiles(facts, standing, request);
  if (request.mode != Mode::kDangerFullAccess) RequestNetwork(facts, request);
  return request;
}

}  // namespace paddock
