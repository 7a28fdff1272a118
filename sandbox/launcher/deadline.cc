#include "sandbox/launcher/deadline.h"

#include <poll.h>

#include <thread>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// A failure counts as its passing.
bool AwaitDeadline(int patience_ms) {
  pollfd timer{DeadlineFd(), POLLIN};
  return TEMP_FAILURE_RETRY(::poll(&timer, 1, patience_ms)) != 0;
}

}  // namespace

bool DeadlineHasPassed() { return DeadlineFd() >= 0 && AwaitDeadline(0); }

Watchdog::Watchdog(const Tree& tree) : tree_(tree) {
  if (DeadlineFd() < 0) return;
  StartThread([](void* self) -> void* { static_cast<Watchdog*>(self)->Watch(); }, this);
}

void Watchdog::Watch() {
  AwaitDeadline(-1);
  fired_ = true;
  // A process may be born between a listing and its signals.
  for (std::chrono::milliseconds pause{1};; pause *= 2) {
    tree_.Signal(SIGKILL);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace paddock::launcher
