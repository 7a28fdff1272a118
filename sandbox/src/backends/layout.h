// From a Confinement's lists to the rules that a backend can hold.
#pragma once

#include <string>
#include <vector>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"
#include "sandbox/src/backends/rule.h"

namespace paddock {

struct Layout {
  // "/" comes first, and parents before children. No rule repeats its parent's access.
  std::vector<Rule> rules;
  // The same with a rule for each writable directory above a protected or hidden path, so that it
  // becomes a mount point, which cannot be renamed.
  Result<std::vector<Rule>> pinned;
  // Whether a protected, or a hidden, path is reached through a link that the command could
  // replace.
  bool protects_through_link = false;
  bool hides_through_link = false;
  // The configuration of the workspace's repository, if it is protected in a writable directory.
  fs::path git_config;
};

// Looks at the disk: leaves out what is missing, and follows links in `protect` and `hide`. Fails
// with kRootChanged if the workspace is gone or a root now passes through a link. Under full access
// there are no rules.
[[nodiscard]] Result<Layout> LayOut(const Confinement& confinement);

// Leaves out the rules inside a writable root, which Landlock cannot hold.
std::vector<Rule> WithoutRulesInWritableRoots(const std::vector<Rule>& rules);

}  // namespace paddock
