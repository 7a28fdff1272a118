// A workspace, a directory outside it and a state directory, behind a fence.
#pragma once

#include <set>

#include "sandbox/src/fence/fence.h"
#include "tests/support/testing.h"

namespace paddock {

class FencedWorld : public ::testing::Test {
 protected:
  // What came of a change: "done", a denial such as "create /a/b", or an error's code and message.
  std::string Write(const fs::path& path, std::string_view bytes = "new") const {
    return Change(path, PathIntent::Kind::kWrite, bytes);
  }
  std::string Remove(const fs::path& path) const {
    return Change(path, PathIntent::Kind::kRemove, "");
  }

  Result<Location> Find(const fs::path& path) const {
    const Fence fence = TRY(Fence::Create(confinement, state));
    return fence.Find(path);
  }

  static std::set<std::string> NamesIn(const fs::path& directory) {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(directory)) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  TempDir root;
  fs::path ws = root.Make("ws");
  fs::path out = root.Make("out");
  fs::path state = root.Make("state");
  Confinement confinement{.mode = Mode::kWorkspaceWrite,
                          .workspace = ws,
                          .scratch = root.Make("state/scratch"),
                          .writable = {ws},
                          .hide = {state},
                          .readable = {ws}};

 private:
  std::string Change(const fs::path& path, PathIntent::Kind kind, std::string_view bytes) const {
    const auto outcome = [&]() -> Result<std::string> {
      const Fence fence = TRY(Fence::Create(confinement, state));
      const auto answer = TRY(fence.Request({{path, kind}}));
      if (const auto* denials = std::get_if<std::vector<Denial>>(&answer)) {
        return Cat(denials->at(0).op, " ", denials->at(0).path);
      }
      const auto& permit = std::get<Permit>(answer);
      Permit::Change change;
      if (kind == PathIntent::Kind::kWrite) change.bytes = bytes;
      if (permit.places()[0].status) change.like = 0;
      TRY(permit.Commit({change}));
      return "done";
    }();
    return outcome ? *outcome : Cat(outcome.error().code, ": ", outcome.error().message);
  }
};

}  // namespace paddock
