#include "sandbox/src/spawn/programs.h"

#include <unistd.h>

#include <array>

#include "events/src/base/fail.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

constexpr auto kSystemDirectories = std::to_array<std::string_view>(
    {"/usr/bin", "/bin", "/usr/local/bin", "/usr/sbin", "/sbin", "/run/current-system/sw/bin"});

Result<fs::path> LocateProgram(const fs::path& name) {
  if (name.has_parent_path()) {
    if (::access(name.c_str(), X_OK) != 0) {
      return FailErrno(Code::kSandboxUnavailable, "cannot run ", name);
    }
    std::error_code error;
    return fs::absolute(name, error);
  }
  for (const std::string_view directory : kSystemDirectories) {
    fs::path path = directory / name;
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return Fail(Code::kSandboxUnavailable, name, " is not installed in ", Join(kSystemDirectories));
}

}  // namespace

Result<fs::path> FindProgram(const fs::path& name, const Confinement& confinement) {
  fs::path path = TRY(LocateProgram(name));
  const auto writable = [&](const fs::path& place) {
    return AccessAt(confinement, Resolved(place)) == Access::kWrite;
  };
  if (confinement.mode != Mode::kDangerFullAccess &&
      (writable(path) || writable(path.parent_path()))) {
    return Fail(Code::kSandboxUnavailable, path,
                " is in a writable root, where a command could replace it; install it elsewhere");
  }
  return path;
}

}  // namespace paddock
