#include "sandbox/src/policy/survey.h"

#include "events/src/base/io.h"
#include "events/src/base/strings.h"
#include "sandbox/src/policy/location.h"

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
  Location place = Locate(path, LastLink::kFollow);
  place.links.insert(place.links.begin(), place.path);
  return std::move(place.links);
}

Confinement WithLinksFollowed(Confinement confinement) {
  for (fs::path& path : confinement.protect) path = Resolved(path);
  for (fs::path& path : confinement.hide) path = Resolved(path);
  return confinement;
}

fs::path NearestExisting(const fs::path& path) {
  const Location place = Locate(path, LastLink::kFollow);
  return place.status || place.kernel_files ? place.path : place.directory_path;
}

}  // namespace paddock
