#include "sandbox/src/policy/survey.h"

#include "events/src/base/io.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

// The path that one of git's pointer files holds after `prefix`, or empty.
fs::path FollowPointer(const fs::path& file, std::string_view prefix = {}) {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(file, ignored))) return {};
  const auto text = ReadFile(file, 8192);
  if (!text || !text->starts_with(prefix)) return {};
  return Resolved(file.parent_path() / Trim(std::string_view(*text).substr(prefix.size())));
}

// Resolves `path` as the kernel would, but lets its end be missing.
fs::path WalkLinks(const fs::path& path, std::vector<fs::path>& links) {
  constexpr size_t kMostLinks = 40;
  fs::path walked;
  for (const fs::path& part : path) {
    walked = Normal(walked / part);
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(walked, not_a_link);
    if (not_a_link || links.size() == kMostLinks) continue;
    links.push_back(walked);
    walked = WalkLinks(walked.parent_path() / target, links);
  }
  return walked;
}

}  // namespace

fs::path WorktreeRepository(const fs::path& workspace) {
  const fs::path own = FollowPointer(workspace / ".git", "gitdir:");
  if (own.empty() || FollowPointer(own / "gitdir") != workspace / ".git") return {};
  // A command can forge all three files, but not within a directory that it cannot write to.
  fs::path common = FollowPointer(own / "commondir");
  if (own.parent_path() != common / "worktrees" || IsWithin(own, workspace)) return {};
  return common;
}

std::vector<fs::path> TargetAndLinks(const fs::path& path) {
  std::vector<fs::path> paths;
  const fs::path target = WalkLinks(path, paths);
  paths.insert(paths.begin(), target);
  return paths;
}

Confinement WithLinksFollowed(Confinement confinement) {
  for (fs::path& path : confinement.protect) path = Resolved(path);
  for (fs::path& path : confinement.hide) path = Resolved(path);
  return confinement;
}

fs::path NearestExisting(const fs::path& path) {
  fs::path nearest = TargetAndLinks(path).front();
  std::error_code ignored;
  while (!fs::exists(nearest, ignored) && nearest.has_relative_path()) {
    nearest = nearest.parent_path();
  }
  return nearest;
}

}  // namespace paddock
