// What a seccomp filter on this process, such as a systemd unit's, keeps the sandbox from doing.
#pragma once

#include <string>
#include <vector>

#include <paddock/result.h>

#include "sandbox/launcher/probe.h"

namespace paddock {

class HostFilter {
 public:
  // Forbids nothing.
  HostFilter() = default;

  // Under a filter this runs the launcher, to make each call in this process's stead.
  static HostFilter Detect();

  // Whether the calls for `needs`, a sum of launcher::Need values, are known to get through. Fails
  // with kSandboxUnavailable, as "Cause; way out".
  [[nodiscard]] Status Permits(int needs) const;

 private:
  // The way out of all that it forbids, so that one change to the unit is enough.
  std::string Remedy() const;

  Result<std::vector<launcher::NeededCall>> forbidden_;
};

}  // namespace paddock
