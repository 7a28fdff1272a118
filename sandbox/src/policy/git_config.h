// Reads git's configuration files. Pure, and compiled into the launcher too, so it calls no other
// library of Paddock's.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

inline constexpr std::size_t kMaxGitConfigBytes = 1 << 20;

// One `name = value` line, with its quotes, escapes and comment taken away.
struct GitSetting {
  std::string section;  // In lower case, as `name` is.
  std::optional<std::string> subsection;
  std::string name;
  std::optional<std::string> value;  // Absent if there was no "=".

  auto operator<=>(const GitSetting&) const = default;
};

// The settings in their order. Includes are not followed. Gives nothing for a text that git would
// refuse, that its versions may read differently, or that is far larger than any real one.
std::optional<std::vector<GitSetting>> ParseGitConfig(std::string_view text);

}  // namespace paddock
