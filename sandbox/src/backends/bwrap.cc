#include "sandbox/src/backends/bwrap.h"

#include <ranges>
#include <set>

namespace paddock {

bool LeaveMountsToLauncher(std::vector<Rule>& rules, bool eagerly) {
  constexpr std::ptrdiff_t kFew = 64;
  if (std::ssize(rules) <= kFew && !eagerly) return false;
  const auto widens = [&](const Rule& rule) {
    return rule.access > RuleAround(rules, rule).access;
  };
  const bool may_widen = RuleAt(rules, kHostRoot).access == Access::kHidden &&
                         std::ranges::count_if(rules, widens) > kFew;
  std::set<const Rule*> above_early;  // A late mount on one of these would bury an early one.
  for (Rule& rule : rules | std::views::drop(1) | std::views::reverse) {
    const Rule& outer = RuleAround(rules, rule);
    const bool in_sight = outer.access != Access::kHidden && outer.source.empty() &&
                          rule.source.empty() && rule.type != Rule::Type::kDevice &&
                          !Holds(kDevices, rule.path);
    const bool pins = rule.access == Access::kWrite && !widens(rule);
    rule.late =
        in_sight && (pins || (!above_early.contains(&rule) && (may_widen || !widens(rule))));
    if (!rule.late || above_early.contains(&rule)) above_early.insert(&outer);
  }
  return std::ranges::any_of(rules, &Rule::late);
}

std::vector<std::string> BwrapOptions(const std::vector<Rule>& rules,
                                      const std::vector<std::string>& additions) {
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
  if (NeedsHostRoot(rules)) add({"--bind", "/", kHostRoot});
  options.insert(options.end(), additions.begin(), additions.end());
  for (const std::string_view path : made_up) add({"--remount-ro", path});
  return options;
}

}  // namespace paddock
