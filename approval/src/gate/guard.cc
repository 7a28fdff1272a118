#include "approval/src/gate/guard.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <array>

#include "approval/src/gate/generated.h"
#include "approval/src/gate/glob.h"
#include "approval/src/gate/walk/arg.h"
#include "events/src/base/fd.h"
#include "events/src/base/same_file.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

// Like Resolved, but also follows a last link that leads nowhere yet: a write would create its end.
fs::path WhereWriteLands(const fs::path& target) {
  constexpr int kMostLinks = 40;
  fs::path path = Resolved(target);
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = Resolved(path.parent_path() / next);
  }
  return path;
}

// Empty unless `path` is a regular file and none of the log's. Nothing else is even opened, which
// a device may notice.
std::string StartOfFile(const fs::path& path, const fs::path& state) {
  const Fd entry(::open(path.c_str(), O_PATH | O_CLOEXEC | O_NOFOLLOW));
  struct stat status{};
  if (::fstat(entry.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  if (IsStateFile(status, state)) return {};
  const Fd file(
      ::open(Cat("/proc/self/fd/", entry.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 16384> buffer{};
  const ssize_t count = file ? ::pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

class TargetGuard {
 public:
  using Reason = std::optional<std::string>;

  TargetGuard(const fs::path& workspace, const std::vector<std::string>& patterns, fs::path state)
      : workspace_(Normal(workspace)),
        resolved_workspace_(Resolved(workspace)),
        patterns_(&patterns),
        state_(std::move(state)) {}

  Reason Check(const fs::path& target) {
    if (Reason reason = CheckPath(target)) return reason;
    std::error_code error;
    if (!HasWildcard(target) || fs::exists(fs::symlink_status(target, error))) return std::nullopt;
    return CheckMatches({}, target.begin(), target.end());
  }

 private:
  static bool HasWildcard(const fs::path& path) {
    return path.native().find_first_of("*?[") != std::string::npos;
  }

  // Empty for the workspace itself and for what lies outside it.
  std::string InWorkspace(const fs::path& path) const {
    for (const fs::path* root : {&workspace_, &resolved_workspace_}) {
      if (IsWithin(path, *root) && path != *root) return path.lexically_relative(*root);
    }
    return {};
  }

  Reason CheckPatterns(const std::string& relative, bool directory) const {
    if (relative.empty()) return std::nullopt;
    for (const std::string& pattern : *patterns_) {
      if (gate::MatchesGlob(pattern, relative) ||
          (directory && pattern.ends_with("**") && gate::MatchesGlob(pattern, relative + "/*"))) {
        return Cat(gate::Cited(relative), " matches the guarded pattern ", gate::Cited(pattern),
                   ". Change the source that it is generated or copied from, and regenerate it.");
      }
    }
    return std::nullopt;
  }

  Reason CheckPath(const fs::path& target) const {
    const fs::path resolved = WhereWriteLands(target);
    std::error_code error;
    // `cp a b` names b/a in case b is a directory.
    if (fs::is_regular_file(target.parent_path(), error)) return std::nullopt;
    const bool directory = fs::is_directory(resolved, error);
    const std::string relative = InWorkspace(resolved);
    const fs::path entry = Normal(Resolved(target.parent_path()) / target.filename());
    for (const std::string& spelling :
         {InWorkspace(Normal(target)), InWorkspace(entry), relative}) {
      if (Reason reason = CheckPatterns(spelling, directory)) return reason;
    }
    if (relative.empty()) return std::nullopt;
    const std::string start = StartOfFile(resolved, state_);
    const auto comment = gate::GeneratedComment(start, resolved.extension() == ".md");
    if (!comment) return std::nullopt;
    return Cat(gate::Cited(relative), " is a generated file: it says ", gate::Cited(*comment),
               ". Change its source and run its generator again.");
  }

  // Checks what the components from `next` on match, beneath `directory`.
  Reason CheckMatches(fs::path directory, fs::path::iterator next, const fs::path::iterator& end) {
    while (next != end && !HasWildcard(*next)) directory /= *next++;
    if (next == end) return CheckPath(directory);
    if (!IsWithin(Resolved(directory), resolved_workspace_)) return std::nullopt;
    const fs::path& wildcard = *next++;
    if (wildcard == "**" && next == end) return CheckContents(directory);
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); MayVisit(entry); entry.increment(error)) {
      if (::fnmatch(wildcard.c_str(), entry->path().filename().c_str(), FNM_PERIOD) != 0) continue;
      if (Reason reason = CheckMatches(entry->path(), next, end)) return reason;
    }
    return std::nullopt;
  }

  // By pattern alone: nearly every build directory holds files that say they are generated.
  Reason CheckContents(const fs::path& directory) {
    std::error_code error;
    if (patterns_->empty() || fs::is_symlink(directory, error)) return std::nullopt;
    for (fs::recursive_directory_iterator entry(
             Resolved(directory), fs::directory_options::skip_permission_denied, error);
         MayVisit(entry); entry.increment(error)) {
      const bool is_directory = entry->is_directory(error) && !entry->is_symlink(error);
      if (Reason reason = CheckPatterns(InWorkspace(entry->path()), is_directory)) return reason;
    }
    return std::nullopt;
  }

  template <typename Iterator>
  bool MayVisit(const Iterator& entry) {
    constexpr size_t kMostEntries = 20'000;
    return entry != Iterator() && ++visited_ <= kMostEntries;
  }

  fs::path workspace_;
  fs::path resolved_workspace_;
  const std::vector<std::string>* patterns_;
  fs::path state_;
  size_t visited_ = 0;
};

}  // namespace

std::optional<std::string> GuardReason(const fs::path& target, const fs::path& workspace,
                                       const std::vector<std::string>& patterns,
                                       const fs::path& state) {
  return TargetGuard(workspace, patterns, state).Check(target);
}

}  // namespace paddock
