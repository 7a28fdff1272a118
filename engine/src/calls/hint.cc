#include "engine/src/calls/hint.h"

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
fs::path RootFor(const Denial& denial, const Confinement& confinement) {
  // An unnamed temporary file is reported as the creation of its directory.
  std::error_code ignored;
  const bool in_place = denial.op == Op::kWrite || denial.op == Op::kMetadata ||
                        (denial.op == Op::kCreate && fs::is_directory(denial.path, ignored));
  const bool itself = in_place || Contains(confinement.protect, denial.path);
  return NearestExisting(itself ? denial.path : denial.path.parent_path());
}

void RequestFiles(const std::vector<Denial>& denials, const Confinement& present,
                  const SessionPolicy& session, Widening& request) {
  const Confinement next = FileRules(Mode::kWorkspaceWrite, session.site(), session.roots());
  const Confinement visible = VisibleRules(session);
  bool grantable = !denials.empty();
  bool next_would_do = present.mode == Mode::kReadOnly && CheckNotExposing(next, session.roots());
  std::vector<fs::path> paths = request.write_paths;
  for (const Denial& denial : denials) {
    if (denial.path.empty()) continue;
    const fs::path root = RootFor(denial, present);
    grantable =
        grantable && CheckGrantable(root, session.roots(), visible) && Widens(present, root);
    next_would_do = next_would_do && AccessAt(next, denial.path) == Access::kWrite;
    AddCovering(paths, root);
  }
  const bool whole_workspace = IsWithinAny(present.workspace, paths);
  if (grantable && paths.size() <= kMostHintedPaths && !(whole_workspace && next_would_do)) {
    request.write_paths = std::move(paths);
  } else if (next_would_do) {
    request.mode = Mode::kWorkspaceWrite;
  } else {
    request = {.mode = Mode::kDangerFullAccess};
  }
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
    if (Widens(own, path)) part.write_paths.push_back(path);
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

std::optional<Widening> RetryHint(const std::vector<Denial>& denials, const Confinement& present,
                                  const SessionPolicy& session) {
  if (session.knobs().approval != Approval::kAsk) return std::nullopt;
  Widening request = ApprovedPart(present, session);
  const bool network_only =
      !denials.empty() && std::ranges::all_of(denials, &fs::path::empty, &Denial::path);
  if (!network_only) RequestFiles(denials, present, session, request);
  if (request.mode != Mode::kDangerFullAccess) RequestNetwork(denials, present, request);
  return request;
}

}  // namespace paddock
