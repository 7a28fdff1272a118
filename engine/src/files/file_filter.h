#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

namespace paddock {

// The `glob` of a search, with one meaning for ripgrep and grep.
struct FileFilter {
  // Each is relative to the directory that is searched, and has no braces. Empty: no filter.
  std::vector<std::string> globs;
  bool exclude = false;

  // A glob without a slash matches a name at any depth; "{a,b}" is either; a leading "!" excludes.
  // Fails with kInvalidArguments.
  [[nodiscard]] static Result<FileFilter> Parse(std::string_view glob);

  bool Admits(std::string_view relative_path) const;
};

}  // namespace paddock
