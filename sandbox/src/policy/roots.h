// From a mode to the lists of paths that it stands for. Pure: the same inputs give the same lists
// to a live call and to an auditor.
#pragma once

#include <vector>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

// Where a session lives. Resolved once, when it is made.
struct Site {
  fs::path workspace;
  fs::path scratch;
  fs::path git_dir;  // The git data of a linked worktree or a submodule. Else empty.
  // What was protected or hidden in the workspace of the session's parent.
  std::vector<fs::path> protect;
  std::vector<fs::path> hide;

  // What it was given or has inherited.
  bool isolated = false;
  std::map<std::string, std::string> env;
  std::vector<fs::path> read;
  std::vector<fs::path> write;
  fs::path home;
  fs::path image;
  // If it is isolated: its tenant's workspace and roots, beyond which no ask opens anything,
  std::vector<fs::path> bounds;
  bool private_tmp = false;  // and whether its machine could give it a /tmp.

  // The HOME of its commands. Empty if that is the engine's.
  fs::path own_home() const { return home.empty() && isolated ? scratch / "home" : home; }

  bool operator==(const Site&) const = default;
};

// The operator's part. All resolved, bar `protect` and `hide`, which may also be relative to the
// workspace.
struct Roots {
  fs::path state;
  // What no writable root may hold: the state directory, the configuration file, and every link
  // on the way to them.
  std::vector<fs::path> sensitive;
  std::vector<fs::path> write;
  std::vector<fs::path> read;
  std::vector<fs::path> protect;
  std::vector<fs::path> hide;
  std::vector<fs::path> shared;  // Like /tmp: writable unless they hold something that matters.
  std::vector<fs::path> system;  // Only for an isolated session.

  bool operator==(const Roots&) const = default;
};

// The file rules of `mode`, with the network off.
Confinement FileRules(Mode mode, const Site& site, const Roots& roots);

// For a hook or a search, which nothing in the session's own HOME or variables may steer. Its HOME
// is then an empty directory in `state`, and it has no credentials.
Confinement WithoutOwnSettings(Confinement confinement, const fs::path& state);

// Makes an approved or granted `path` writable. That lifts the protection of what it holds, unless
// it holds the whole workspace.
void AllowWrites(Confinement& confinement, const fs::path& path);

// kStateExposed if writing to `root` would let a command change the log or the configuration.
[[nodiscard]] Status CheckNotExposing(const fs::path& root, const Roots& roots);
// The same for each writable root but the scratch directory.
[[nodiscard]] Status CheckNotExposing(const Confinement& confinement, const Roots& roots);

}  // namespace paddock
