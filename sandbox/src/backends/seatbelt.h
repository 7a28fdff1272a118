#pragma once

#include <string>
#include <vector>

#include "sandbox/src/backends/rule.h"

namespace paddock {

// A profile for macOS's sandbox-exec that holds `rules`. Short of Network::kHost it allows only
// the loopback. A pure function.
std::string SeatbeltProfile(const std::vector<Rule>& rules, Network network);

}  // namespace paddock
