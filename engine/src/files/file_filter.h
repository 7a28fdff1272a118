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
  // It may start with the absolute path of `directory`, which is searched. Fails with
  // kInvalidArguments.
  [[nodiscard]] static Result<FileFilter> Parse(std::string_view glob, std::string_view directory);

  bool Admits(std::string_view relative_path) const;

  // Globs of which each admitted path matches one.
  std::vector<std::string> Wanted() const;
};

// The functions below are for a filter's own globs.

bool HasWildcard(std::string_view glob);
std::string_view LastComponent(std::string_view glob);

// `glob` up to the slash after the last directory that it names without a wildcard. May be empty.
std::string_view NamedDirectory(std::string_view glob);

// Regular expressions for both awk and ripgrep, on one line. They may match more than is asked for.
std::string GlobPattern(std::string_view glob);
std::string LiteralPattern(std::string_view text);

}  // namespace paddock
