#include "sandbox/src/backends/bwrap.h"

namespace paddock {

std::vector<std::string> BwrapOptions(const std::vector<Rule>& rules) {
  std::vector<std::string> options{"--unshare-pid", "--unshare-ipc"};
  const auto add = [&](std::initializer_list<std::string_view> words) {
    options.insert(options.end(), words.begin(), words.end());
  };
  // A directory that bwrap makes up stays writable until the mounts within it are in place.
  std::vector<std::string_view> made_up;
  for (const Rule& rule : rules) {
    const std::string& path = rule.path;
    if (rule.access == Access::kWrite) {
      const bool devices =
          rule.type == Rule::Type::kDevice || (Holds(kDevices, path) && !Holds("/dev/shm", path));
      add({devices ? "--dev-bind" : "--bind", path, path});
    } else if (rule.access == Access::kRead) {
      add({"--ro-bind", path, path});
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
