#include "sandbox/src/backends/bwrap.h"

#include <set>

namespace paddock {

bool LeaveCoversToLauncher(std::vector<Rule>& rules) {
  constexpr size_t kFewRules = 64;
  if (rules.size() <= kFewRules) return false;
  std::set<std::string_view> outer_paths;
  std::vector<Access> outer_access;
  for (const Rule& rule : rules) {
    const Rule& outer = RuleAt(rules, std::string_view(rule.path).substr(0, rule.path.rfind('/')));
    outer_paths.insert(outer.path);
    outer_access.push_back(outer.source.empty() ? outer.access : Access::kHidden);
  }
  for (size_t i = 0; i < rules.size(); ++i) {
    Rule& rule = rules[i];
    const bool pins = rule.access == Access::kWrite && outer_access[i] == Access::kWrite;
    const bool covers = rule.access < outer_access[i] && !outer_paths.contains(rule.path);
    rule.late = (pins || covers) && rule.source.empty() && !Holds(kDevices, rule.path);
  }
  return std::ranges::any_of(rules, &Rule::late);
}

std::vector<std::string> BwrapOptions(const std::vector<Rule>& rules) {
  std::vector<std::string> options{"--unshare-pid", "--unshare-ipc"};
  const auto add = [&](std::initializer_list<std::string_view> words) {
    options.insert(options.end(), words.begin(), words.end());
  };
  // A directory that bwrap makes up stays writable until the mounts within it are in place.
  std::vector<std::string_view> made_up;
  for (const Rule& rule : rules) {
    const std::string& path = rule.path;
    const std::string& source = rule.source.empty() ? path : rule.source;
    if (rule.late) continue;
    if (rule.type == Rule::Type::kLink) {
      add({"--symlink", source, path});
    } else if (path == "/" && rule.access == Access::kHidden) {  // bwrap's own root is empty.
      add({"--dev", kDevices});
      made_up = {"/", kDevices};
    } else if (rule.access == Access::kWrite) {
      const bool devices =
          rule.type == Rule::Type::kDevice || (Holds(kDevices, path) && !Holds("/dev/shm", path));
      add({devices ? "--dev-bind" : "--bind", source, path});
    } else if (rule.access == Access::kRead) {
      add({"--ro-bind", source, path});
    } else if (rule.type == Rule::Type::kDirectory) {
      add({path == kDevices ? "--dev" : "--tmpfs", path});
      made_up.push_back(path);
    } else {
      add({"--ro-bind", "/dev/null", path});  // Mounted without devices, so it cannot be opened.
    }
    if (path == "/") add({"--proc", "/proc"});
  }
  for (const std::string_view path : made_up) add({"--remount-ro", path});
  return options;
}

}  // namespace paddock
