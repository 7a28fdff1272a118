#include "sandbox/src/policy/access.h"

#include "sandbox/src/policy/view.h"

namespace paddock {
namespace {

// The length of the deepest of `roots` that holds `path`, or 0.
size_t DeepestRoot(const std::vector<fs::path>& roots, const fs::path& path) {
  size_t deepest = 0;
  for (const fs::path& root : roots) {
    if (IsWithin(path, root)) deepest = std::max(deepest, root.native().size());
  }
  return deepest;
}

}  // namespace

Access AccessAt(const Confinement& confinement, const fs::path& path) {
  if (confinement.mode == Mode::kDangerFullAccess) return Access::kWrite;
  const size_t writable = DeepestRoot(confinement.writable, path);
  const size_t readable =
      std::max(DeepestRoot(confinement.readable, path), DeepestRoot(confinement.system, path));
  if (confinement.isolated && writable == 0 && readable == 0)
    return InPrivateDirectory(confinement, path) ? Access::kWrite : Access::kHidden;
  const size_t hidden = DeepestRoot(confinement.hide, path);
  if (hidden > 0 && hidden >= std::max(writable, readable)) return Access::kHidden;
  const size_t barred = std::max(hidden, DeepestRoot(confinement.protect, path));
  return writable > barred ? Access::kWrite : Access::kRead;
}

}  // namespace paddock
