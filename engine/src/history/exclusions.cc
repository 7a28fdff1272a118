#include "engine/src/history/exclusions.h"

#include <fnmatch.h>

#include "events/src/base/strings.h"

namespace paddock {

Exclusions::Exclusions(const std::vector<std::string>& globs) {
  for (std::string_view glob : globs) {
    if (glob.ends_with("/**")) glob.remove_suffix(2);
    const bool only_directories = glob.ends_with('/');
    if (only_directories) glob.remove_suffix(1);
    if (glob.starts_with("**/")) glob.remove_prefix(3);
    const bool by_path = Contains(glob, '/');
    if (glob.starts_with("./")) glob.remove_prefix(2);
    rules_.push_back({std::string(glob), by_path, only_directories});
  }
}

bool Exclusions::Take(const std::string& path, bool directory) const {
  const char* const name = path.c_str() + (path.rfind('/') + 1);
  if (std::string_view(name) == ".git") return true;
  return path != "." && std::ranges::any_of(rules_, [&](const Rule& rule) {
           return (directory || !rule.only_directories) &&
                  ::fnmatch(rule.glob.c_str(), rule.by_path ? path.c_str() : name, FNM_PATHNAME) ==
                      0;
         });
}

}  // namespace paddock
