#include "engine/src/undo/git_head.h"

#include <fcntl.h>

#include "events/src/base/io.h"
#include "events/src/base/strings.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

std::optional<Location> GitFileAt(const fs::path& path) {
  Location place = Locate(path, LastLink::kKeep);
  if (!place.links.empty() || !place.status || !S_ISREG(place.status->st_mode)) return std::nullopt;
  return place;
}

// The path that a file like "ref: refs/heads/main" names, from `base`. Empty if it names none.
fs::path PointedToBy(const std::optional<Location>& file, std::string_view prefix,
                     const fs::path& base) {
  if (!file) return {};
  const std::string text = ReadAll(Reopen(*file, O_RDONLY).get(), 8192).value_or("");
  if (!text.starts_with(prefix)) return {};
  return Normal(base / Trim(std::string_view(text).substr(prefix.size())));
}

}  // namespace

bool HeadMovedSince(const Site& site, std::int64_t time) {
  const auto written = [&](const std::optional<Location>& file) {
    return file &&
           (file->status->st_ctim.tv_sec * 1000) + (file->status->st_ctim.tv_nsec / 1'000'000) >
               time;
  };
  fs::path own = site.workspace / ".git";
  const fs::path common = site.git_dir.empty() ? own : site.git_dir;
  if (!site.git_dir.empty()) own = PointedToBy(GitFileAt(own), "gitdir:", site.workspace);
  if (!IsWithin(own, common)) return false;
  const std::optional<Location> head = GitFileAt(own / "HEAD");
  if (written(head)) return true;
  const fs::path branch = PointedToBy(head, "ref:", common);
  if (!IsWithin(branch, common)) return false;
  if (const std::optional<Location> loose = GitFileAt(branch)) return written(loose);
  return written(GitFileAt(common / "packed-refs")) ||
         written(GitFileAt(own / "reftable" / "tables.list"));
}

}  // namespace paddock
