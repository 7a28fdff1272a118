#include "sandbox/src/policy/roots.h"

#include "events/src/base/fail.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

void AddOnce(std::vector<fs::path>& paths, const fs::path& path) {
  if (!path.empty() && !Contains(paths, path)) paths.push_back(path);
}

std::vector<fs::path> ProtectedPaths(const Site& site, const Roots& roots) {
  std::vector<fs::path> paths = site.protect;
  const fs::path dot_git = site.workspace / ".git";
  for (const fs::path& entry : roots.protect) {
    const fs::path path = Normal(site.workspace / entry);
    if (site.git_dir.empty() || !IsWithin(path, dot_git)) {
      AddOnce(paths, path);
      continue;
    }
    // This .git is a file that points to the repository, and could be pointed elsewhere.
    AddOnce(paths, dot_git);
    AddOnce(paths, Normal(site.git_dir / path.lexically_relative(dot_git)));
  }
  return paths;
}

}  // namespace

Confinement FileRules(Mode mode, const Site& site, const Roots& roots) {
  Confinement rules{.mode = mode, .workspace = site.workspace, .scratch = site.scratch};
  if (mode == Mode::kDangerFullAccess) return rules;

  rules.writable = {site.scratch};
  rules.readable = {site.workspace};
  for (const fs::path& path : roots.read) {
    if (!IsWithin(path, roots.state)) AddOnce(rules.readable, path);
  }
  rules.hide = site.hide;
  AddOnce(rules.hide, roots.state);
  for (const fs::path& entry : roots.hide) {
    const fs::path path = Normal(site.workspace / entry);
    if (path != site.workspace) AddOnce(rules.hide, path);
  }
  // These matter under read-only too, as soon as a path is approved.
  rules.protect = ProtectedPaths(site, roots);
  if (mode == Mode::kReadOnly) return rules;

  AddOnce(rules.writable, site.workspace);
  AddOnce(rules.writable, site.git_dir);
  for (const fs::path& path : roots.write) AddOnce(rules.writable, path);
  for (const fs::path& path : roots.shared) {
    if (!IsWithin(site.workspace, path) && CheckNotExposing(path, roots)) {
      AddOnce(rules.writable, path);
    }
  }
  return rules;
}

void AllowWrites(Confinement& confinement, const fs::path& path) {
  if (!IsWithin(confinement.workspace, path)) {
    std::erase_if(confinement.protect, [&](const fs::path& kept) { return IsWithin(kept, path); });
  }
  // A needless root would be a mount point, which cannot be renamed or replaced.
  if (AccessAt(confinement, path) != Access::kWrite) AddOnce(confinement.writable, path);
}

Status CheckNotExposing(const fs::path& root, const Roots& roots) {
  if (IsWithin(root, roots.state)) {
    return Fail(Code::kStateExposed, root, " is within the state directory ", roots.state,
                ", which commands must not change; choose a path outside it");
  }
  for (const fs::path& path : roots.sensitive) {
    if (IsWithin(path, root)) {
      return Fail(Code::kStateExposed, root, " holds ", path,
                  ", so a command that could write there could change its own policy; choose a "
                  "narrower directory, or keep the state directory and configuration elsewhere");
    }
  }
  return {};
}

Status CheckNotExposing(const Confinement& confinement, const Roots& roots) {
  for (const fs::path& root : confinement.writable) {
    if (root != confinement.scratch) TRY(CheckNotExposing(root, roots));
  }
  return {};
}

}  // namespace paddock
