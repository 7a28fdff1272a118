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
    return Change(path, Fence::Intent::kWrite, bytes);
  }
  std::string Remove(const fs::path& path) const {
    return Change(path, Fence::Intent::kRemove, "");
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
  std::string Change(const fs::path& path, Fence::Intent intent, std::string_view bytes) const {
    const auto outcome = [&]() -> Result<std::string> {
      const Fence fence = TRY(Fence::Create(confinement, state));
      const auto answer = TRY(fence.Request(path, intent));
      if (const auto* denial = std::get_if<Denial>(&answer)) {
        return Cat(denial->op, " ", denial->path);
      }
      const auto& permit = std::get<Permit>(answer);
      TRY(intent == Fence::Intent::kWrite ? permit.Write(bytes) : permit.Remove());
      return "done";
    }();
    return outcome ? *outcome : Cat(outcome.error().code, ": ", outcome.error().message);
  }
};

}  // namespace paddock
