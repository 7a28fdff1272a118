#include "sandbox/src/policy/survey.h"

#include "events/src/base/io.h"
#include "events/src/base/strings.h"
#include "sandbox/src/policy/git_config.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

// The text of one of git's own files, or empty.
std::string ReadGitFile(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(file, ignored))) return {};
  return ReadFile(file, kMaxGitConfigBytes).value_or("");
}

// The path that one of git's pointer files holds after `prefix`, or empty.
fs::path FollowPointer(const fs::path& file, std::string_view prefix = {}) {
  const std::string text = ReadGitFile(file);
  if (text.empty() || !text.starts_with(prefix)) return {};
  return Resolved(file.parent_path() / Trim(std::string_view(text).substr(prefix.size())));
}

// Where core.worktree leads, or empty. A sparse checkout moves it to the second file.
fs::path ConfiguredWorktree(const fs::path& git_dir) {
  fs::path worktree;
  for (const char* file : {"config", "config.worktree"}) {
    const auto settings = ParseGitConfig(ReadGitFile(git_dir / file));
    if (!settings) return {};
    for (const auto& [section, subsection, name, value] : *settings) {
      if (section == "core" && !subsection && name == "worktree" && value) {
        worktree = Resolved(git_dir / *value);
      }
    }
  }
  return worktree;
}

}  // namespace

fs::path SeparateGitDirectory(const fs::path& workspace) {
  fs::path own = FollowPointer(workspace / ".git", "gitdir:");
  // A command can forge all of these files, but not within a directory that it cannot write to.
  if (own.empty() || IsWithin(own, workspace)) return {};
  fs::path common = FollowPointer(own / "commondir");
  if (common.empty()) {
    return !IsWithin(workspace, own) && ConfiguredWorktree(own) == workspace ? own : fs::path();
  }
  const bool names_back = FollowPointer(own / "gitdir") == workspace / ".git";
  return names_back && own.parent_path() == common / "worktrees" ? common : fs::path();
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
