#include "sandbox/src/limits/hierarchy.h"

#include <charconv>
#include <optional>

#include "events/src/base/fail.h"

namespace paddock {
namespace {

// mountinfo writes a space as \040.
std::string UnescapeMountPath(std::string_view text) {
  std::string path;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '\\' && i + 3 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 3] + 1, byte, 8);
      i += 3;
    }
    path += static_cast<char>(byte);
  }
  return path;
}

// The process's cgroup in the v1 hierarchy of `controller`, or with none given in the v2 one.
std::optional<fs::path> MemberOf(std::string_view membership, std::string_view controller) {
  for (const std::string_view line : Split(membership, '\n')) {
    const auto fields = Split(line, ':');  // Number, controllers, path.
    if (fields.size() >= 3 && Contains(Split(fields[1], ','), controller)) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return {};
}

std::optional<fs::path> MountedAt(std::string_view mounts, std::string_view controller,
                                  const fs::path& cgroup) {
  if (Contains(cgroup, "..")) return {};  // It lies outside this cgroup namespace.
  std::optional<fs::path> found;
  for (const std::string_view line : Split(mounts, '\n')) {
    const size_t dash = line.find(" - ");
    if (dash == std::string_view::npos) continue;
    const auto mount = Split(line.substr(0, dash), ' ');        // Root and place are 3 and 4.
    const auto filesystem = Split(line.substr(dash + 3), ' ');  // Type, source, options.
    if (mount.size() < 5 || filesystem.size() < 3) continue;
    const bool matches = controller.empty() ? filesystem[0] == "cgroup2"
                                            : filesystem[0] == "cgroup" &&
                                                  Contains(Split(filesystem[2], ','), controller);
    const fs::path root = UnescapeMountPath(mount[3]);
    if (matches && IsWithin(cgroup, root)) {  // The last one is on top.
      found = Normal(UnescapeMountPath(mount[4]) / cgroup.lexically_relative(root));
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> NeededControllers(const ResourceLimits& limits) {
  std::vector<std::string> controllers;
  if (limits.memory_mb) controllers.emplace_back("memory");
  if (limits.tasks) controllers.emplace_back("pids");
  if (limits.cpu_percent) controllers.emplace_back("cpu");
  return controllers;
}

ResourceLimits LimitsOf(const LimitGroup& group) {
  return {.memory_mb = group.memory_mb, .tasks = group.tasks, .cpu_percent = group.cpu_percent};
}

Result<std::vector<CgroupPlace>> LocateCgroups(std::string_view membership, std::string_view mounts,
                                               const std::vector<std::string>& controllers) {
  std::vector<CgroupPlace> places;
  for (const std::string& controller : controllers) {
    const bool v1 = MemberOf(membership, controller).has_value();
    const std::string_view hierarchy = v1 ? controller : std::string_view();
    const auto cgroup = MemberOf(membership, hierarchy);
    const auto path = cgroup ? MountedAt(mounts, hierarchy, *cgroup) : std::nullopt;
    if (!path) {
      return Fail(Code::kSandboxUnavailable, "no cgroup with the ", controller,
                  " controller is mounted");
    }
    auto place = std::ranges::find(places, *path, &CgroupPlace::path);
    if (place == places.end()) {
      place = places.insert(place, {*path, v1 ? CgroupVersion::kV1 : CgroupVersion::kV2});
    }
    place->controllers.push_back(controller);
  }
  return places;
}

std::vector<CgroupSetting> CgroupSettings(const CgroupPlace& place, const ResourceLimits& limits,
                                          bool swap) {
  const bool v2 = place.version == CgroupVersion::kV2;
  std::vector<CgroupSetting> settings;
  if (limits.memory_mb && Contains(place.controllers, "memory")) {
    const std::string bytes = Cat(*limits.memory_mb << 20);
    if (v2) {
      settings = {{"memory.max", bytes}, {"memory.swap.max", "0", !swap}};
    } else {
      settings = {{"memory.use_hierarchy", "1", true},  // Before Linux 5.11 it can be off.
                  {"memory.limit_in_bytes", bytes},
                  {"memory.swappiness", "0"},
                  {"memory.memsw.limit_in_bytes", bytes, true},
                  // Inherited, and if set a command would hang where it should be killed.
                  {"memory.oom_control", "0"}};
    }
  }
  if (limits.tasks && Contains(place.controllers, "pids")) {
    settings.push_back({"pids.max", Cat(*limits.tasks)});
  }
  if (limits.cpu_percent && Contains(place.controllers, "cpu")) {
    const std::string quota = Cat(*limits.cpu_percent * 1000);  // Of the usual period, 100 ms.
    settings.push_back(v2 ? CgroupSetting{"cpu.max", quota + " 100000"}
                          : CgroupSetting{"cpu.cfs_quota_us", quota});
  }
  return settings;
}

}  // namespace paddock
