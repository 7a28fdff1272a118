#include "engine/src/files/file_filter.h"

#include <algorithm>

#include "approval/src/gate/glob.h"
#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kMaxGlobBytes = 1024;
constexpr size_t kMaxGlobAlternatives = 64;

Result<std::vector<std::string>> ExpandGlobBraces(std::string_view glob) {
  std::vector<std::string> heads(1);    // What precedes the open brace, in each of its forms.
  std::vector<std::string> choices(1);  // What follows it.
  bool open = false;
  for (size_t i = 0; i <= glob.size(); ++i) {
    const bool end = i == glob.size();
    if (end ? open : (glob[i] == '{' && open) || (glob[i] == '}' && !open)) {
      return Fail(Code::kInvalidArguments, "glob has a nested or unmatched brace");
    }
    if (end || glob[i] == '{' || glob[i] == '}') {
      if (heads.size() * choices.size() > kMaxGlobAlternatives) {
        return Fail(Code::kInvalidArguments, "glob has over ", kMaxGlobAlternatives,
                    " alternatives");
      }
      std::vector<std::string> joined;
      for (const std::string& head : heads) {
        for (const std::string& choice : choices) joined.push_back(head + choice);
      }
      heads = std::move(joined);
      choices.assign(1, "");
      open = !open;
    } else if (glob[i] == ',' && open) {
      choices.emplace_back();
    } else {
      if (glob[i] == '\\' && i + 1 < glob.size()) choices.back() += glob[i++];
      choices.back() += glob[i];
    }
  }
  return heads;
}

}  // namespace

Result<FileFilter> FileFilter::Parse(std::string_view glob, std::string_view directory) {
  if (glob.size() > kMaxGlobBytes || Contains(glob, '\0') || Contains(glob, '\n')) {
    return Fail(Code::kInvalidArguments, "glob holds a NUL or a line break, or is over ",
                kMaxGlobBytes, " bytes");
  }
  FileFilter filter{.exclude = glob.starts_with('!')};
  if (filter.exclude) glob.remove_prefix(1);
  if (glob.starts_with(Cat(directory, "/"))) glob.remove_prefix(directory.size());
  if (glob.empty()) return filter;
  filter.globs = TRY(ExpandGlobBraces(glob));
  for (std::string& one : filter.globs) {
    if (one.find('/') >= one.size() - 1) one.insert(0, "**/");
    if (one.starts_with("./")) one.erase(0, 1);
    if (one.starts_with('/')) one.erase(0, 1);
    if (one.ends_with('/')) one += "**";
  }
  return filter;
}

bool FileFilter::Admits(std::string_view relative_path) const {
  // To exclude a directory is to exclude what it holds.
  const auto matches = [&](const std::string& glob) {
    return gate::MatchesGlob(glob, relative_path) ||
           (exclude && gate::MatchesGlob(glob + "/", relative_path));
  };
  return globs.empty() || std::ranges::any_of(globs, matches) != exclude;
}

std::vector<std::string> FileFilter::Wanted() const {
  return exclude || globs.empty() ? std::vector<std::string>{"**"} : globs;
}

bool HasWildcard(std::string_view glob) { return glob.find_first_of("*?[") != std::string::npos; }

std::string_view LastComponent(std::string_view glob) { return glob.substr(glob.rfind('/') + 1); }

std::string_view NamedDirectory(std::string_view glob) {
  for (;;) {
    glob = glob.substr(0, glob.rfind('/') + 1);
    if (glob.empty()) return glob;
    const std::string_view directory = glob.substr(0, glob.size() - 1);
    if (!HasWildcard(LastComponent(directory))) return glob;
    glob = directory;
  }
}

std::string GlobPattern(std::string_view glob) {
  std::string pattern;
  for (const std::string_view part : Split(glob, '/')) {
    const bool last = part.data() + part.size() == glob.data() + glob.size();
    if (part == "**") {
      pattern += last ? ".*" : "(.*/)?";
    } else if (!part.empty() && part != ".") {
      // Between its first and its last special character, anything will do.
      constexpr std::string_view kSpecial = "*?[]\\";
      const size_t first = part.find_first_of(kSpecial);
      pattern += LiteralPattern(part.substr(0, first));
      if (first != std::string_view::npos) {
        pattern += "[^/]*" + LiteralPattern(part.substr(part.find_last_of(kSpecial) + 1));
      }
      if (!last) pattern += '/';
    }
  }
  return pattern;
}

std::string LiteralPattern(std::string_view text) {
  std::string pattern;
  for (const char c : ToUtf8(text)) {
    if (Contains(std::string_view("\\.^$|?*+()[]{}"), c)) pattern += '\\';
    pattern += c == '\n' ? '.' : c;
  }
  return pattern;
}

}  // namespace paddock
