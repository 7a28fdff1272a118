#include "sandbox/src/policy/view.h"

#include <sys/stat.h>

#include "events/src/base/strings.h"

namespace paddock {

bool View::Has(const fs::path& path) const {
  return sources.empty() || std::ranges::any_of(sources, [&](const auto& source) {
           return IsWithin(source.first, path) ||
                  (IsWithin(path, source.first) && !Contains(stubs, source.first));
         });
}

fs::path View::OnHost(const fs::path& path) const {
  if (sources.empty()) return path;
  for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
    const auto found = sources.find(above);
    if (found != sources.end())
      return found->second.native() + path.native().substr(above.native().size());
  }
  return path;
}

fs::path View::FromHost(const fs::path& path) const {
  for (const auto& [shown, source] : sources) {
    if (shown != source && IsWithin(path, source))
      return shown.native() + path.native().substr(source.native().size());
  }
  return path;
}

std::map<fs::path, fs::path> PrivateDirectories(const Confinement& confinement) {
  std::map<fs::path, fs::path> directories;
  if (!confinement.isolated || !confinement.private_tmp || confinement.scratch.empty())
    return directories;
  for (const auto& [path, name] : {std::pair("/tmp", "tmp"), std::pair("/dev/shm", "shm")}) {
    if (!IsWithinAny(path, confinement.readable) && !IsWithinAny(path, confinement.writable))
      directories[path] = confinement.scratch / name;
  }
  return directories;
}

void RestorePrivateDirectories(const Confinement& confinement) {
  for (const auto& [path, source] : PrivateDirectories(confinement)) ::mkdir(source.c_str(), 0700);
}

View ViewOf(const Confinement& confinement) {
  View view;
  if (!confinement.isolated) return view;
  for (const fs::path& path : confinement.system)
    view.sources[path] = confinement.image.native() + path.native();
  const std::map<fs::path, fs::path> temporary = PrivateDirectories(confinement);
  view.sources.insert(temporary.begin(), temporary.end());
  std::vector<fs::path> roots = confinement.readable;
  roots.insert(roots.end(), confinement.writable.begin(), confinement.writable.end());
  for (const fs::path& root : roots) view.sources[root] = root;
  // The way to a root is never a directory of the command's, in which it could plant a link.
  for (const fs::path& root : roots) {
    for (const auto& [directory, source] : temporary) {
      if (!IsWithin(root, directory)) continue;
      const fs::path first = directory / *root.lexically_relative(directory).begin();
      if (view.sources.emplace(first, first).second) view.stubs.push_back(first);
    }
  }
  return view;
}

bool InPrivateDirectory(const Confinement& confinement, const fs::path& path) {
  for (const auto& [directory, source] : PrivateDirectories(confinement)) {
    if (IsWithin(path, directory)) return !IsWithinAny(path, ViewOf(confinement).stubs);
  }
  return false;
}

}  // namespace paddock
