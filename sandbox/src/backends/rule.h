// A Confinement's lists, flattened into the form that backends and the witness work from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/src/policy/access.h"

namespace paddock {

// What holds for an existing path and all beneath it, down to the next rule.
struct Rule {
  enum class Type : std::uint8_t { kDirectory, kFile, kDevice, kSocket, kLink };

  std::string path;  // Absolute and resolved.
  Access access = Access::kHidden;
  Type type = Type::kDirectory;
  // What the path led to when the rule was made, so that a swap since then shows.
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  // Where it lies on the host, if that is elsewhere, or what a link holds. Only mounts can do that.
  std::string source;
  bool late = false;  // The launcher mounts it, and not bwrap.
};

// IsWithin for bare text: the launcher does without std::filesystem, whose paths allocate.
inline bool Holds(std::string_view root, std::string_view path) {
  return !root.empty() && path.starts_with(root) &&
         (path.size() == root.size() || root.size() == 1 || path[root.size()] == '/');
}

// The rule that governs `path`. `rules` starts with "/", and is in the order of its paths.
inline const Rule& RuleAt(const std::vector<Rule>& rules, std::string_view path) {
  const auto path_of = [](const Rule& rule) { return std::string_view(rule.path); };
  for (; path.starts_with('/'); path = path.substr(0, path.rfind('/'))) {
    const auto found = std::ranges::lower_bound(rules, path, {}, path_of);
    if (found != rules.end() && found->path == path) return *found;
  }
  return rules.front();
}

// The rule that would govern the path of `rule` without it.
inline const Rule& RuleAround(const std::vector<Rule>& rules, const Rule& rule) {
  return RuleAt(rules, std::string_view(rule.path).substr(0, rule.path.rfind('/')));
}

// The launcher cannot make a mount writable that bwrap made read-only. So for late writable roots
// bwrap lends it the host's root here, which the launcher covers when it is done.
inline constexpr std::string_view kHostRoot = "/dev/.host";
inline bool NeedsHostRoot(const std::vector<Rule>& rules) {
  return std::ranges::any_of(rules, [&](const Rule& rule) {
    return rule.late && rule.access > RuleAround(rules, rule).access;
  });
}

// Whether all is hidden but what a rule shows.
inline bool IsIsolated(const std::vector<Rule>& rules) {
  return !rules.empty() && rules.front().access == Access::kHidden;
}

// Devices that every command may open. The rest of /dev is hidden, since root could read a disk.
inline constexpr std::string_view kDevices = "/dev";
inline constexpr auto kHarmlessDevices = std::to_array<const char*>(
    {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"});

// All that an isolated command may read of /proc under Landlock, since it would find others'
// command lines there, and of /sys.
inline constexpr auto kMachineFacts = std::to_array<const char*>(
    {"/proc/cpuinfo", "/proc/filesystems", "/proc/loadavg", "/proc/meminfo", "/proc/stat",
     "/proc/sys/vm", "/proc/uptime", "/proc/version"});
inline constexpr const char* kProcessorFacts = "/sys/devices/system/cpu";

}  // namespace paddock
