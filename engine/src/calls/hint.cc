#include "engine/src/calls/hint.h"

#include "engine/src/calls/causes.h"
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

// The git directory whose objects or references `path` is among, if any. Git stops at its first
// denial there, and would go on to write all over it.
std::optional<fs::path> GitDataAround(const fs::path& path) {
  std::error_code ignored;
  for (fs::path part = path; part.has_relative_path(); part = part.parent_path()) {
    if (part.filename() != "objects" && part.filename() != "refs") continue;
    fs::path data = part.parent_path();
    const auto has = [&](const char* name) { return fs::exists(data / name, ignored); };
    if (has("HEAD") && has("objects") && has("refs")) return data;
  }
  return std::nullopt;
}

// What must be writable for a denied attempt to go through.
fs::path RootFor(const Denial& denial, const SandboxFacts& facts, const Confinement& confinement) {
  if (const std::optional<fs::path> data = GitDataAround(denial.path)) {
    const auto within = [&](const fs::path& path) { return IsWithin(path, *data); };
    if (std::ranges::none_of(confinement.protect, within)) return *data;
  }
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

// The facts of `result`, with only the denials that a retry should mend.
SandboxFacts FactsToMend(const CallResult& result, const Confinement& present,
                         const SessionPolicy& session) {
  SandboxFacts facts = result.sandbox.value_or(SandboxFacts());
  if (facts.evidence != Evidence::kSyscall) return facts;
  const std::vector<Denial> complaints = Complaints(result);
  const Confinement visible = VisibleRules(session);
  const fs::path home = present.home.empty() ? HomeDirectory() : present.home;
  std::vector<Denial> kept = facts.denials;
  std::erase_if(kept, [&](const Denial& denial) {
    if (denial.path.empty() || IsWithin(denial.path, present.workspace) ||
        Contains(complaints, denial)) {
      return false;
    }
    // A temporary directory will have another name next time.
    const bool temporary = denial.path.filename().native().find("tmp") != std::string::npos;
    const fs::path root = temporary ? denial.path.parent_path() : RootFor(denial, facts, present);
    return IsWithin(home, root) || !CheckGrantable(root, session.roots(), visible);
  });
  if (!kept.empty()) facts.denials = std::move(kept);

  const std::vector<std::string> names = FailedLookups(result);
  const auto of_name_server = [](const Denial& denial) { return denial.host.ends_with(":53"); };
  if (!names.empty() && std::erase_if(facts.denials, of_name_server) > 0) {
    for (const std::string& name : names) facts.denials.push_back({Op::kConnect, {}, name});
  }
  return facts;
}

}  // namespace

std::vector<Widening> RetryHints(const CallResult& result, const Confinement& present,
                                 const SessionPolicy& session) {
  const SandboxFacts facts = FactsToMend(result, present, session);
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
