// Command::deadline_fd, which the launcher enforces because the host may be unable to.
#pragma once

#include <atomic>

#include "sandbox/launcher/tree.h"

namespace paddock::launcher {

bool DeadlineHasPassed();

// Kills the tree at the deadline, if there is one. It has a thread of its own, since the others can
// be held up by a host that has stopped reading their reports. Never destroy it.
class Watchdog {
 public:
  explicit Watchdog(const Tree& tree);

  bool fired() const { return fired_; }

 private:
  [[noreturn]] void Watch();

  const Tree& tree_;
  std::atomic<bool> fired_ = false;
};

}  // namespace paddock::launcher
