#pragma once

#include <linux/filter.h>

#include <vector>

#include "sandbox/launcher/protocol.h"

namespace paddock::launcher {

// The command's seccomp filter. It refuses the ways around the barrier, and hands the calls that
// the plan wants seen to a listener. Every failure gives up.
class Filter {
 public:
  explicit Filter(const Plan& plan);

  // Binds the calling process for good. Returns the listener, or -1 if none is wanted or none can
  // be had; the calls that it would have seen then simply proceed.
  int Install();

 private:
  std::vector<sock_filter> program_;
  bool listens_;
};

}  // namespace paddock::launcher
