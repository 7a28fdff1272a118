#include "sandbox/src/policy/roots.h"

#include <set>

#include "events/src/base/fail.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

void AddOnce(std::vector<fs::path>& paths, const fs::path& path) {
  if (!path.empty() && !Contains(paths, path)) paths.push_back(path);
}

// Keeps the first of each in its place, from `from` on.
void RemoveRepeats(std::vector<fs::path>& paths, size_t from) {
  std::set<std::string> seen;
  size_t index = 0;
  std::erase_if(paths, [&](const fs::path& path) {
    const bool repeated = !seen.insert(path.native()).second;
    return index++ >= from && repeated;
  });
}

std::vector<fs::path> ProtectedPaths(const Site& site, const Roots& roots) {
  std::vector<fs::path> paths = site.protect;
  const fs::path dot_git = site.workspace / ".git";
  for (const fs::path& entry : roots.protect) {
    const fs::path path = Normal(site.workspace / entry);
    if (site.git_dir.empty() || !IsWithin(path, dot_git)) {
      paths.push_back(path);
      continue;
    }
    // This .git is a file that points to the repository, and could be pointed elsewhere.
    paths.push_back(dot_git);
    paths.push_back(Normal(site.git_dir / path.lexically_relative(dot_git)));
  }
  RemoveRepeats(paths, site.protect.size());
  return paths;
}

}  // namespace

Confinement FileRules(Mode mode, const Site& site, const Roots& roots) {
  Confinement rules{.mode = mode, .workspace = site.workspace, .scratch = site.scratch};
  rules.env = site.env;
  rules.home = site.own_home();
  if (mode == Mode::kDangerFullAccess) return rules;

  rules.writable = {site.scratch};
  rules.readable = {site.workspace};
  if (site.isolated) {
    rules.isolated = true;
    rules.system = roots.system;
    rules.image = site.image;
    rules.private_tmp = site.private_tmp;
  }
  for (const fs::path& path : roots.read) {
    if (!site.isolated && !IsWithin(path, roots.state)) AddOnce(rules.readable, path);
  }
  std::vector<fs::path> own = site.write;
  AddOnce(own, site.home);
  for (const fs::path& path : site.read) AddOnce(rules.readable, path);
  for (const fs::path& path : own) AddOnce(rules.readable, path);
  rules.hide = site.hide;
  AddOnce(rules.hide, roots.state);
  for (const fs::path& entry : roots.hide) {
    const fs::path path = Normal(site.workspace / entry);
    if (path != site.workspace) rules.hide.push_back(path);
  }
  RemoveRepeats(rules.hide, site.hide.size());
  // These matter under read-only too, as soon as a path is approved.
  rules.protect = ProtectedPaths(site, roots);
  if (mode == Mode::kReadOnly) return rules;

  AddOnce(rules.writable, site.workspace);
  AddOnce(rules.writable, site.git_dir);
  for (const fs::path& path : own) AddOnce(rules.writable, path);
  if (site.isolated) return rules;
  for (const fs::path& path : roots.write) AddOnce(rules.writable, path);
  for (const fs::path& path : roots.shared) {
    if (!IsWithin(site.workspace, path) && CheckNotExposing(path, roots)) {
      AddOnce(rules.writable, path);
    }
  }
  return rules;
}

Confinement WithoutOwnSettings(Confinement confinement, const fs::path& state) {
  confinement.env.clear();
  confinement.credentials.clear();
  if (confinement.home.empty()) return confinement;
  confinement.home = state / "empty";
  if (confinement.mode != Mode::kDangerFullAccess) confinement.readable.push_back(confinement.home);
  return confinement;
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
