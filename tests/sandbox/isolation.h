// CTest runs some of the sandbox's suites a second time, with their commands isolated.
#pragma once

#include <cstdlib>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

inline bool TestsAsTenant() { return std::getenv("PADDOCK_TEST_AS_TENANT") != nullptr; }

// The test's own files in `root`, and the programs that were built for it, stay readable.
inline Confinement MaybeIsolated(Confinement confinement, const fs::path& root) {
  if (!TestsAsTenant()) return confinement;
  confinement.isolated = confinement.private_tmp = true;
  confinement.system = {"/usr",   "/bin", "/sbin", "/lib",
                        "/lib64", "/etc", root,    fs::canonical("/proc/self/exe").parent_path()};
  return confinement;
}

}  // namespace paddock
