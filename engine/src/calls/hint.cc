#include "engine/src/calls/hint.h"

#include "engine/src/calls/requested_path.h"
#include "engine/src/model/resolve.h"
#include "engine/src/model/widening.h"
#include "engine/src/sessions/placement.h"
#include "sandbox/src/network/hosts.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

// More than these are no longer a narrow request, or one that a person would read.
constexpr size_t kMostHintedPaths = 8;

// Adds `path` to `roots` unless one of them holds it, in the place of those that it holds.
void AddCovering(std::vector<fs::path>& roots, const fs::path& path) {
  if (IsWithinAny(path, roots)) return;
  std::erase_if(roots, [&](const fs::path& root) { return IsWithin(root, path); });
  roots.push_back(path);
}

// What must be writable for a denied attempt to go through.
fs::path RootFor(const Denial& denial, const SandboxFacts& facts, const Confinement& confinement) {
  // An unnamed temporary file is reported as the creation of its directory.
  std::error_code ignored;
  const bool in_place = denial.op == Op::kWrite || denial.op == Op::kMetadata ||
                        (denial.op == Op::kCreate && fs::is_directory(denial.path, ignored));
  if (in_place || Contains(confinement.protect, denial.path)) return NearestExisting(denial.path);
  const RequestedPath path = ResolveRequested(denial.path);
  if (Contains(facts.denied_directories, path.missing)) return path.missing;
  return NearestExisting(denial.path.parent_path());
}

// Too many paths give way to the directories above them, the deepest first.
void Shorten(std::vector<fs::path>& paths, const std::function<bool(const fs::path&)>& grantable) {
  while (paths.size() > kMostHintedPaths) {
    fs::path best;
    for (const fs::path& path : paths) {
      fs::path above = path.parent_path();
      const auto within = [&](const fs::path& other) { return IsWithin(other, above); };
      while (std::ranges::count_if(paths, within) < 2) above = above.parent_path();
      if (above.native().size() > best.native().size() && grantable(above)) best = above;
    }
    if (best.empty()) return;
    AddCovering(paths, best);
  }
}

std::vector<Widening> RequestFiles(const SandboxFacts& facts, const Confinement& present,
                                   const SessionPolicy& session, const Widening& approved) {
  const Confinement next = FileRules(Mode::kWorkspaceWrite, session.site(), session.roots());
  const Confinement visible = VisibleRules(session);
  const auto grantable = [&](const fs::path& root) {
    return CheckGrantable(root, session.roots(), visible) && Widens(present, root);
  };
  bool paths_would_do = !facts.denials.empty();
  bool next_would_do = present.mode == Mode::kReadOnly && CheckNotExposing(next, session.roots());
  Widening by_paths = approved;
  std::vector<fs::path>& paths = by_paths.write_paths;
  for (const Denial& denial : facts.denials) {
    if (denial.path.empty()) continue;
    fs::path root = RootFor(denial, facts, present);
    // One that was approved is now wanted under another name, so the names may be random.
    const fs::path parent = root.parent_path();
    const auto beside = [&](const fs::path& path) { return path.parent_path() == parent; };
    if (std::ranges::any_of(approved.write_paths, beside) &&
        Contains(facts.denied_directories, root) && grantable(parent)) {
      root = parent;
    }
    paths_would_do = paths_would_do && grantable(root);
    next_would_do = next_would_do && AccessAt(next, denial.path) == Access::kWrite;
    AddCovering(paths, root);
  }
  if (paths_would_do) Shorten(paths, grantable);

  std::vector<Widening> requests;
  if (paths_would_do && paths.size() <= kMostHintedPaths) requests.push_back(by_paths);
  if (next_would_do) {
    const bool whole_workspace = IsWithinAny(present.workspace, paths);
    requests.insert(whole_workspace ? requests.begin() : requests.end(), approved)->mode =
        Mode::kWorkspaceWrite;
  }
  if (requests.empty()) requests.push_back({.mode = Mode::kDangerFullAccess});
  return requests;
}

void RequestNetwork(const std::vector<Denial>& denials, const Confinement& present,
                    Widening& request) {
  for (const Denial& denial : denials) {
    if (denial.host.empty()) continue;
    // A listed host was denied only if the program went around the proxy, as DNS always does.
    const Result<std::string> host = ParseHostPattern(denial.host);
    if (present.network <= Network::kAllowlist && host && !host->ends_with(":53") &&
        !AnyHostCovers(present.hosts, *host)) {
      if (!Contains(request.hosts, *host)) request.hosts.push_back(*host);
    } else {
      // "*" comes from a machine without network namespaces, and so without the levels between.
      const bool routable = present.network < Network::kOutbound && denial.host != "*";
      request.network = routable ? Network::kOutbound : Network::kHost;
    }
  }
  if (request.network > Network::kAllowlist) request.hosts.clear();
}

// What `present` has beyond the session's own policy.
Widening ApprovedPart(const Confinement& present, const SessionPolicy& session) {
  Widening part;
  if (present.mode > session.knobs().mode) part.mode = present.mode;
  const Confinement own = ResolveConfinement(session, std::nullopt, part);
  if (own.mode == Mode::kDangerFullAccess) return part;
  for (const fs::path& path : present.writable) {
    if (!Contains(own.writable, path) && Widens(own, path)) part.write_paths.push_back(path);
  }
  for (const fs::path& path : own.protect) {
    if (!Contains(present.protect, path)) AddCovering(part.write_paths, path);
  }
  if (present.network > std::max(own.network, Network::kAllowlist)) part.network = present.network;
  for (const std::string& host : present.hosts) {
    if (!Contains(own.hosts, host)) part.hosts.push_back(host);
  }
  return part;
}

}  // namespace

std::vector<Widening> RetryHints(const SandboxFacts& facts, const Confinement& present,
                                 const SessionPolicy& session) {
  const Widening approved = ApprovedPart(present, session);
  const bool network_only =
      !facts.denials.empty() && std::ranges::all_of(facts.denials, &fs::path::empty, &Denial::path);
  std::vector<Widening> requests =
      network_only ? std::vector{approved} : RequestFiles(facts, present, session, approved);
  for (Widening& request : requests) {
    if (request.mode != Mode::kDangerFullAccess) RequestNetwork(facts.denials, present, request);
  }
  return requests;
}

}  // namespace paddock
