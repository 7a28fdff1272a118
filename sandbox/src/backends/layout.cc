#include "sandbox/src/backends/layout.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>
#include <optional>
#include <set>

#include "events/src/base/fail.h"
#include "sandbox/src/policy/no_links.h"
#include "sandbox/src/policy/private_files.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

Rule::Type TypeOfMode(mode_t mode) {
  if (S_ISDIR(mode)) return Rule::Type::kDirectory;
  if (S_ISSOCK(mode)) return Rule::Type::kSocket;
  return S_ISCHR(mode) || S_ISBLK(mode) ? Rule::Type::kDevice : Rule::Type::kFile;
}

// A rule for `path` with its access still to be set. Sets errno when it fails: ELOOP for a link.
std::optional<Rule> Survey(const fs::path& path) {
  const Fd fd = OpenWithoutLinks(path, O_NOFOLLOW);
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) return std::nullopt;
  errno = ELOOP;
  if (S_ISLNK(status.st_mode)) return std::nullopt;
  return Rule{path.native(), Access::kHidden, TypeOfMode(status.st_mode), status.st_dev,
              status.st_ino};
}

bool IsOutOfReach(int error) {
  return error == ENOENT || error == ENOTDIR || error == EACCES || error == ENAMETOOLONG;
}

tl::unexpected<Error> CannotSurvey(const fs::path& path) {
  if (errno == ELOOP) {
    return Fail(Code::kRootChanged, path, " now leads through a symbolic link to ", Resolved(path),
                "; put the directory back, or start a new session there");
  }
  return FailErrno(IsOutOfReach(errno) ? Code::kRootChanged : Code::kSandboxUnavailable,
                   "cannot open ", path);
}

using PathSet = std::set<std::string, std::less<>>;

// The deepest of `paths` that holds `path`, if any. For AccessAt that stands for them all.
std::vector<fs::path> Deepest(const PathSet& paths, std::string_view path) {
  for (; path.starts_with('/'); path = path.substr(0, path.rfind('/'))) {
    if (paths.contains(path)) return {path};
  }
  return paths.contains("/") ? std::vector<fs::path>{"/"} : std::vector<fs::path>();
}

// Collects the paths of a Confinement that exist.
class Surveyor {
 public:
  explicit Surveyor(const Confinement& confinement) : confinement_(confinement) {}

  Status AddRoots(const std::vector<fs::path>& roots) {
    for (const fs::path& root : roots) {
      if (!Add(root) && !IsOutOfReach(errno)) return CannotSurvey(root);
    }
    return {};
  }

  // Returns the paths that `entries` lead to.
  Result<std::vector<fs::path>> AddCovers(const std::vector<fs::path>& entries) {
    std::vector<fs::path> covered;
    for (fs::path path : entries) {
      bool added = Add(path);
      if (!added && errno == ELOOP) added = Add(path = Resolved(path));
      // An earlier command may have made a parent unsearchable, meaning to undo that now.
      while (!added && errno == EACCES && IsWithinAny(path.parent_path(), confinement_.writable)) {
        added = Add(path = path.parent_path());
      }
      if (added) {
        covered.push_back(std::move(path));
      } else if (errno != ELOOP && !IsOutOfReach(errno)) {
        return CannotSurvey(path);
      }
    }
    return covered;
  }

  // Adds what an isolated command finds in another place than the host does, or as a link.
  Status AddView(const View& view) {
    for (const auto& [path, source] : view.sources) {
      std::optional<Rule> rule = Contains(view.stubs, path) ? Rule() : Survey(source);
      if (!rule && errno == ELOOP && Contains(confinement_.system, path)) {
        std::error_code gone;
        rule = Rule{.type = Rule::Type::kLink, .source = fs::read_symlink(source, gone)};
        if (gone) continue;
      } else if (!rule) {
        if (IsOutOfReach(errno)) continue;
        return CannotSurvey(source);
      } else if (source != path) {
        rule->source = source;
      }
      rule->path = path;
      found_.insert_or_assign(path.native(), *std::move(rule));
    }
    // As mounts of their own, these cannot be swapped for links.
    for (const auto& [path, source] : PrivateDirectories(confinement_)) {
      if (Add(source)) pinned_.insert(source.native());
    }
    if (confinement_.image.empty()) return {};
    for (const char* file : {"/etc/hosts", "/etc/resolv.conf"}) {  // An image knows no network.
      const std::optional<Rule> theirs = Survey(view.OnHost(file));
      std::optional<Rule> ours = Survey(Resolved(file));
      if (!view.Has(file) || !theirs || theirs->type != Rule::Type::kFile || !ours) continue;
      ours->source = std::exchange(ours->path, file);
      found_.insert_or_assign(file, *std::move(ours));
    }
    return {};
  }

  std::vector<Rule> Rules(Confinement resolved) {
    const PathSet protect(resolved.protect.begin(), resolved.protect.end());
    const PathSet hide(resolved.hide.begin(), resolved.hide.end());
    std::vector<Rule> rules;
    for (auto& [path, rule] : found_) {
      resolved.protect = Deepest(protect, path);
      resolved.hide = Deepest(hide, path);
      rule.access = AccessAt(resolved, path);
      if (!rules.empty()) {
        const Rule& outer = RuleAt(rules, path);
        const bool elsewhere =
            rule.access != Access::kHidden && (!rule.source.empty() || !outer.source.empty());
        if (outer.access == rule.access && !elsewhere && !pinned_.contains(path)) continue;
      }
      rules.push_back(rule);
    }
    return rules;
  }

 private:
  bool Add(const fs::path& path) {
    if (found_.contains(path.native())) return true;
    std::optional<Rule> rule = Survey(path);
    return rule && found_.emplace(path.native(), *std::move(rule)).second;
  }

  const Confinement& confinement_;
  std::map<std::string, Rule> found_;  // In this order a path comes after its parents.
  PathSet pinned_;
};

bool HasReplaceableLink(fs::path path, const std::vector<Rule>& rules) {
  for (std::error_code error; path.has_relative_path(); path = path.parent_path()) {
    if (fs::is_symlink(path, error) &&
        RuleAt(rules, Resolved(path.parent_path()).native()).access == Access::kWrite) {
      return true;
    }
  }
  return false;
}

Result<std::vector<Rule>> WithPinnedParents(std::vector<Rule> rules) {
  std::map<std::string, Rule> pins;
  for (const Rule& rule : rules) {
    for (fs::path path = fs::path(rule.path).parent_path(); path.has_relative_path();
         path = path.parent_path()) {
      const Rule& governing = RuleAt(rules, path.native());
      if (governing.access != Access::kWrite || governing.path == path.native()) break;
      std::optional<Rule> pin = Survey(path);
      if (!pin) return CannotSurvey(path);
      pin->access = Access::kWrite;
      pins.emplace(path.native(), *std::move(pin));
    }
  }
  for (auto& [path, pin] : pins) rules.push_back(std::move(pin));
  std::ranges::sort(rules, {}, &Rule::path);
  return rules;
}

fs::path ProtectedGitConfig(const fs::path& workspace, const std::vector<Rule>& rules) {
  fs::path repository = SeparateGitDirectory(workspace);
  if (repository.empty()) repository = workspace / ".git";
  const fs::path config = repository / "config";
  const Rule& rule = RuleAt(rules, config.native());
  const bool held = rule.access == Access::kRead && rule.type == Rule::Type::kFile &&
                    RuleAt(rules, repository.native()).access == Access::kWrite;
  return held && rule.path == config ? config : fs::path();
}

}  // namespace

Result<Layout> LayOut(const Confinement& confinement) {
  if (!Survey(confinement.workspace)) return CannotSurvey(confinement.workspace);
  if (confinement.mode == Mode::kDangerFullAccess) return Layout{};

  RestorePrivateDirectories(confinement);
  Surveyor surveyor(confinement);
  TRY(surveyor.AddRoots({"/"}));
  TRY(surveyor.AddRoots(confinement.writable));
  TRY(surveyor.AddRoots(confinement.readable));
  Confinement resolved = confinement;
  if (confinement.isolated) {
    const View view = ViewOf(confinement);
    TRY(surveyor.AddView(view));
    std::ranges::move(PrivateSettings(confinement), std::back_inserter(resolved.hide));
    // These lists speak of the host's files.
    for (std::vector<fs::path>* list : {&resolved.hide, &resolved.protect}) {
      std::erase_if(*list, [&](const fs::path& path) { return view.OnHost(path) != path; });
    }
  } else {
    resolved.hide.emplace_back(kDevices);
    const std::vector<fs::path> shared_memory = TRY(surveyor.AddCovers({"/dev/shm"}));
    resolved.readable.insert(resolved.readable.end(), shared_memory.begin(), shared_memory.end());
  }
  resolved.hide = TRY(surveyor.AddCovers(resolved.hide));
  resolved.protect = TRY(surveyor.AddCovers(resolved.protect));

  Layout layout{.rules = surveyor.Rules(resolved)};
  const auto through_link = [&](auto list) {
    const PathSet found((resolved.*list).begin(), (resolved.*list).end());
    return std::ranges::any_of(confinement.*list, [&](const fs::path& path) {
      return !found.contains(path.native()) && IsWithinAny(path, confinement.writable) &&
             HasReplaceableLink(path, layout.rules);
    });
  };
  layout.protects_through_link = through_link(&Confinement::protect);
  layout.hides_through_link = through_link(&Confinement::hide);
  layout.git_config = ProtectedGitConfig(confinement.workspace, layout.rules);
  layout.pinned = WithPinnedParents(layout.rules);
  return layout;
}

std::vector<Rule> WithoutRulesInWritableRoots(const std::vector<Rule>& rules) {
  std::vector<Rule> held;
  for (const Rule& rule : rules) {
    if (held.empty() || RuleAt(held, rule.path).access != Access::kWrite) held.push_back(rule);
  }
  return held;
}

}  // namespace paddock
