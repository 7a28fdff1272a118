#include "engine/src/sessions/placement.h"

#include "engine/src/model/widening.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/hosts.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {

Result<Site> PlaceSession(const fs::path& workspace, const fs::path& scratch, const Roots& roots) {
  const fs::path given = workspace.empty() ? "." : workspace;
  std::error_code error;
  const fs::path resolved = fs::canonical(given, error);
  if (error) {
    const bool missing = error == std::errc::no_such_file_or_directory;
    return Fail(missing ? Code::kNotFound : Code::kInvalidArguments, "cannot use the workspace ",
                given, ": ", error.message(), "; choose a directory that exists");
  }
  if (!fs::is_directory(resolved, error)) {
    return Fail(Code::kInvalidArguments, "the workspace ", given, " is not a directory");
  }
  if (!IsUtf8(resolved.native()) || Contains(given.native(), '\0')) {
    return Fail(Code::kInvalidArguments, "the workspace's path ", given,
                " is not UTF-8 text, so the log could not name it; rename it");
  }
  // Even to read there would be to read the log or another session's scratch.
  if (IsWithin(resolved, roots.state)) TRY(CheckNotExposing(resolved, roots));
  return Site{resolved, scratch, SeparateGitDirectory(resolved)};
}

Result<Site> PlaceChild(const fs::path& workspace, const fs::path& scratch,
                        const SessionPolicy& parent) {
  const Site outer = parent.site();
  const Roots& roots = parent.config.value.roots;
  const Site found = TRY(PlaceSession(workspace, scratch, roots));
  Site site = outer;
  site.scratch = scratch;
  if (found.workspace == outer.workspace) return site;
  site.workspace = found.workspace;
  site.git_dir = found.git_dir;
  site.protect = site.hide = {};
  const Confinement limit = WithLinksFollowed(FileRules(Mode::kWorkspaceWrite, outer, roots));
  if (!IsWithin(site.workspace, outer.workspace) ||
      AccessAt(limit, site.workspace) != Access::kWrite) {
    return Fail(Code::kInvalidArguments, "a child's workspace must lie within its parent's, ",
                outer.workspace, ", and not in a protected or hidden part; ", site.workspace,
                " does not");
  }
  if (AccessAt(limit, site.git_dir) != Access::kWrite) site.git_dir.clear();
  // Relative entries will start at the child's workspace, so the parent's are carried along.
  for (const auto& [theirs, ours] :
       {std::pair(&limit.protect, &site.protect), std::pair(&limit.hide, &site.hide)}) {
    for (const fs::path& path : *theirs) {
      if (IsWithin(path, outer.workspace) || IsWithin(path, outer.git_dir)) ours->push_back(path);
    }
  }
  return site;
}

Result<Grant> ResolveGrant(const Grant& wanted, const SessionPolicy& session) {
  Grant grant;
  if (wanted.path.empty()) {
    grant.host = TRY(ParseHostPattern(wanted.host));
    return grant;
  }
  std::error_code error;
  grant.path = fs::canonical(Anchored(wanted.path, session.workspace()), error);
  if (error || Contains(wanted.path.native(), '\0')) {
    return Fail(Code::kNotFound, "cannot grant ", wanted.path,
                ", which does not exist; create it first, or grant a directory above it");
  }
  TRY(CheckGrantable(grant.path, session.roots(), VisibleRules(session)));
  return grant;
}

Confinement VisibleRules(const SessionPolicy& session) {
  // What an isolated session merely lacks can be granted.
  Site site = session.site();
  site.isolated = false;
  site.read.insert(site.read.end(), site.bounds.begin(), site.bounds.end());
  return WithLinksFollowed(FileRules(Mode::kReadOnly, site, session.roots()));
}

Result<std::string> ChooseSurface(const Config& config, const std::string& name,
                                  const std::optional<std::string>& limit) {
  const auto chosen = config.surfaces.find(name);
  if (chosen == config.surfaces.end()) {
    std::vector<std::string> names;
    names.reserve(config.surfaces.size());
    for (const auto& surface : config.surfaces) names.push_back(surface.first);
    return Fail(Code::kInvalidArguments, "unknown surface \"", name, "\"; ",
                names.empty() ? "define it under [surfaces]" : "choose from: " + Join(names));
  }
  for (const std::string& tool : chosen->second) {
    if (OnSurface(config, limit, tool)) continue;
    return Fail(Code::kInvalidArguments,
                "a child cannot be wider than its parent, which may not call ", tool,
                "; choose a surface without it, or leave it out");
  }
  return name;
}

bool OnSurface(const Config& config, const std::optional<std::string>& surface,
               std::string_view tool) {
  if (!surface) return true;
  const auto found = config.surfaces.find(*surface);
  return found != config.surfaces.end() && Contains(found->second, tool);
}

}  // namespace paddock
