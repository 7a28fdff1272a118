// The files that a hook's command cannot do without, as far as its text shows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/src/base/paths.h"

namespace paddock {

struct HookNeed {
  std::string name;     // As the shell would look for it.
  bool script = false;  // An interpreter reads it, so it need not be executable.
};

// It leaves out what may not be reached, and what depends on a variable or on the workspace. `home`
// is what "~" means. Does not look at the disk.
std::vector<HookNeed> NeedsOfHook(std::string_view command, const fs::path& home);

}  // namespace paddock
