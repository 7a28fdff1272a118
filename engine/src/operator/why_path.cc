#include <fcntl.h>
#include <unistd.h>

#include "approval/src/gate/guard.h"
#include "engine/src/operator/why.h"
#include "presets/src/knobs.h"
#include "sandbox/src/backends/layout.h"
#include "sandbox/src/fence/fence.h"
#include "sandbox/src/policy/private_files.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

// The deepest of `roots` that holds `path`. Empty if none does.
fs::path RootHolding(const std::vector<fs::path>& roots, const fs::path& path) {
  fs::path deepest;
  for (const fs::path& root : roots) {
    if (IsWithin(path, root) && root.native().size() > deepest.native().size()) deepest = root;
  }
  return deepest;
}

// Finds the words for what a layout's rules say of one resolved path.
class PathReasons {
 public:
  PathReasons(const NextCommand& next, const fs::path& path) : next_(next), path_(path) {}

  PathAccess For(Access access) const {
    if (access == Access::kHidden) return {.reason = Hidden()};
    if (access == Access::kRead) return {.readable = true, .reason = OnlyReadable()};
    if (const ActiveGrant* const active = DecisiveGrant()) {
      return {.readable = true,
              .writable = true,
              .reason = Cat(GrantInWords(*active), " opens ", active->grant.path),
              .grant = active->grant.id};
    }
    return {.readable = true, .writable = true, .reason = Writable()};
  }

  std::string ModeInWords() const {
    const Policy knobs = next_.session.knobs();
    return next_.held_by_gate() ? next_.KnobInWords(kGateKnob.name, Name(knobs.gate))
                                : next_.KnobInWords(kModeKnob.name, Name(knobs.mode));
  }

 private:
  std::string Hidden() const {
    const fs::path entry = RootHolding(lists_.hide, path_);
    if (entry == roots_.state) return Cat("the state directory ", entry, " is always hidden");
    if (!entry.empty()) return Cat("`sandbox.hide` hides ", entry);
    if (!site_.isolated) return "devices are hidden, bar a few harmless ones";
    if (IsWithinAny(path_, PrivateSettings(lists_)))
      return "the session is isolated, and so sees of /etc only what every user may read";
    return "the session is isolated, and this is outside its roots and `sandbox.system`";
  }

  std::string OnlyReadable() const {
    const fs::path entry = RootHolding(lists_.protect, path_);
    std::string reason = Cat("it is outside every writable root; ", ModeInWords());
    if (!entry.empty() && IsWithinAny(path_, lists_.writable)) {
      reason = Cat("`sandbox.protect` keeps ", entry, " from being changed");
    } else if (const fs::path shared = RootHolding(roots_.shared, path_);
               !shared.empty() && lists_.mode == Mode::kWorkspaceWrite && !site_.isolated) {
      reason = Cat(shared, " is read-only, since it holds the workspace, the state directory or ",
                   "the configuration");
    }
    return FileToolsMayRead(lists_, path_) ? reason : reason + "; the file tools cannot read there";
  }

  // The deepest one that holds the path, if the mode alone would not let it be written.
  const ActiveGrant* DecisiveGrant() const {
    const Confinement ungranted = WithLinksFollowed(FileRules(lists_.mode, site_, roots_));
    if (next_.held_by_gate() || AccessAt(ungranted, path_) == Access::kWrite) return nullptr;
    const ActiveGrant* deepest = nullptr;
    for (const ActiveGrant& active : next_.session.grants) {
      if (!IsWithin(path_, active.grant.path)) continue;
      if (deepest == nullptr || IsWithin(active.grant.path, deepest->grant.path)) deepest = &active;
    }
    return deepest;
  }

  std::string Writable() const {
    const fs::path root = RootHolding(lists_.writable, path_);
    std::string_view what = "the shared directory";
    if (Contains(roots_.write, root)) what = "`sandbox.write`'s root";
    if (Contains(site_.write, root)) what = "the session's own root";
    if (root == site_.home) what = "the session's home";
    if (root == site_.git_dir) what = "the workspace's git data";
    if (root == site_.workspace) what = "the workspace";
    return Cat("it is in ", what, ' ', root, "; ", ModeInWords());
  }

  const NextCommand& next_;
  const fs::path& path_;
  const Site site_ = next_.session.site();
  const Roots& roots_ = next_.session.roots();
  const Confinement lists_ = WithLinksFollowed(next_.confinement);
};

bool IsStandardStream(const fs::path& path) {
  return path == "/dev/stdin" || path == "/dev/stdout" || path == "/dev/stderr";
}

bool IsMachineFact(const fs::path& path) {
  return IsWithin(path, kProcessorFacts) ||
         std::ranges::any_of(kMachineFacts, [&](const char* fact) { return IsWithin(path, fact); });
}

PathAccess OpenBecause(std::string reason) {
  return {.readable = true, .writable = true, .reason = std::move(reason)};
}

// What `backend` holds a command to at the resolved `path`.
PathAccess UnderBackend(const NextCommand& next, Backend backend, const fs::path& path) {
  const Confinement& confinement = next.confinement;
  const PathReasons reasons(next, path);
  const Result<Layout> layout = LayOut(confinement);
  if (!layout) return {.reason = "no command runs in this session: " + layout.error().message};
  if (confinement.mode == Mode::kDangerFullAccess) return OpenBecause(reasons.ModeInWords());

  // A layout lacks these: the call makes the first two, and the backend adds the others.
  const bool mounts = backend != Backend::kLandlock;
  if (IsWithin(path, confinement.scratch))
    return OpenBecause("it is in the session's scratch directory, which every mode may write");
  if (mounts && !IsWithinAny(path, confinement.readable) &&
      !IsWithinAny(path, confinement.writable) && InPrivateDirectory(confinement, path)) {
    return OpenBecause("the session is isolated, and has a temporary directory of its own there");
  }
  if (Contains(kHarmlessDevices, path.native()) || IsStandardStream(path))
    return OpenBecause("every command may open it");
  if (mounts && IsWithin(path, "/proc"))
    return {.readable = true, .reason = "a command has a /proc of its own, for reading"};
  if (!mounts && confinement.isolated && IsMachineFact(path))
    return {.readable = true, .reason = "an isolated command may read this fact of the machine"};

  const Access wanted = RuleAt(layout->rules, path.native()).access;
  PathAccess access = reasons.For(wanted);
  if (!mounts &&
      RuleAt(WithoutRulesInWritableRoots(layout->rules), path.native()).access > wanted) {
    return OpenBecause(
        Cat(access.reason, ", but Landlock cannot hold that in a writable root: ",
            wanted == Access::kHidden ? "the gap hidden-paths" : "the gap protected-paths"));
  }
  // An entry that is missing has no rule yet. There is nothing to read, and later it is hidden.
  if (const Access listed = AccessAt(WithLinksFollowed(confinement), path); listed < wanted) {
    access.readable = listed != Access::kHidden;
    access.reason += Cat("; once it exists, ", reasons.For(listed).reason);
  }
  if (path == layout->git_config) access.reason += ", bar git's routine changes";
  return access;
}

// The sandbox only takes away, so the file's own modes and mount count too.
void ApplyFileModes(const Location& place, const View& view, PathAccess& access) {
  const fs::path existing = view.OnHost(place.status ? place.path : place.directory_path);
  const auto refuses = [&](int mode) {
    return ::faccessat(AT_FDCWD, existing.c_str(), mode, AT_EACCESS) != 0 && errno != ENOENT;
  };
  const auto take = [&](bool& right, std::string_view verb, int error) {
    right = false;
    access.reason += Cat("; but this user cannot ", verb, " it: ", ErrnoText(error));
  };
  if (access.readable && place.error != 0 && place.error != ENOENT) {
    access.writable = false;
    return take(access.readable, "reach", place.error);
  }
  if (access.readable && place.status && refuses(R_OK)) take(access.readable, "read", errno);
  if (access.writable && refuses(W_OK)) take(access.writable, "write", errno);
}

}  // namespace

Result<PathAccess> ExplainPath(const NextCommand& next, const Diagnosis& machine,
                               const std::vector<std::string>& guarded, const fs::path& path) {
  if (path.empty() || Contains(path.native(), '\0'))
    return Fail(Code::kInvalidArguments, "the path is empty or holds a NUL");
  const Confinement& confinement = next.confinement;
  const Backend backend = machine.backend.value_or(Backend::kNone);
  const TmpdirName tmpdir({.scratch = confinement.scratch});  // The path may lead through it.
  const View view = backend == Backend::kBwrap ? ViewOf(confinement) : View();
  const fs::path given = Anchored(path, confinement.workspace, confinement.home);
  // Those links would lead to this process's own streams.
  const LastLink last = IsStandardStream(given) ? LastLink::kKeep : LastLink::kFollow;
  const Location place = Locate(given, last, view);

  PathAccess access;
  if (next.obstacle) {
    access.reason = *next.obstacle;
  } else if (backend == Backend::kNone && confinement.mode != Mode::kDangerFullAccess) {
    access.reason =
        "no command runs in this session: no sandbox is to be had; see `paddock doctor`";
  } else {
    access = UnderBackend(next, backend, place.path);
    const bool made_by_the_call =
        IsStandardStream(given) ||
        (!place.status && IsWithin(view.OnHost(place.path), confinement.scratch));
    if (!place.kernel_files && !made_by_the_call) ApplyFileModes(place, view, access);
  }
  if (access.writable && next.session.knobs().gate != Gate::kNone &&
      GuardReason(given, confinement.workspace, guarded, next.session.roots().state)) {
    access.reason += "; the gate guards it, and refuses a call that visibly changes it";
  }
  if (!place.links.empty())
    access.reason =
        Cat("the link ", place.links.back(), " leads to ", place.path, "; ", access.reason);
  access.path = place.path;
  return access;
}

}  // namespace paddock
