#pragma once

#include <string>
#include <vector>

#include "sandbox/src/backends/rule.h"

namespace paddock {

// The options with which bwrap, or a runner like it, holds `rules` and gives the command its own
// processes, devices and System V objects. The network is not its concern. A pure function.
// `additions` come while the directories that bwrap makes up can still be written.
std::vector<std::string> BwrapOptions(const std::vector<Rule>& rules,
                                      const std::vector<std::string>& additions = {});

// bwrap reads the whole table of mounts for each one that it makes. So where there are many, this
// marks as late those whose places are in sight already. Returns whether it did.
// `eagerly` has it do so however few there are.
bool LeaveMountsToLauncher(std::vector<Rule>& rules, bool eagerly);

}  // namespace paddock
