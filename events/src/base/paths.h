#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <vector>

namespace paddock {

namespace fs = std::filesystem;

// Whether `path` is `root` or lies beneath it, going by their text: both must be absolute and
// normal, with no trailing slash.
inline bool IsWithin(const fs::path& path, const fs::path& root) {
  const std::string_view inner = path.native();
  const std::string_view outer = root.native();
  return !outer.empty() && inner.starts_with(outer) &&
         (inner.size() == outer.size() || outer == "/" || inner[outer.size()] == '/');
}

inline bool IsWithinAny(const fs::path& path, const std::vector<fs::path>& roots) {
  return std::ranges::any_of(roots, [&](const fs::path& root) { return IsWithin(path, root); });
}

// What HOME names, or empty.
inline fs::path HomeDirectory() {
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? home : "";
}

// `path` without ".", ".." or a trailing slash. Does not look at the disk.
inline fs::path Normal(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

// `path` made absolute: "~" is `home` or else this process's, and anything else starts at `base`.
inline fs::path Anchored(const fs::path& path, const fs::path& base, fs::path home = {}) {
  const std::string& text = path.native();
  if (text != "~" && !text.starts_with("~/")) return base / path;
  if (home.empty()) home = HomeDirectory();
  return base / (home.empty() ? text : home.native() + text.substr(1));
}

// An absolute `path` with the links in its existing part followed, and made normal.
inline fs::path Resolved(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(path, error);
  return Normal(error ? path : resolved);
}

}  // namespace paddock
