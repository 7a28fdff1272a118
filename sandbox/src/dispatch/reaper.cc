#include "sandbox/src/dispatch/reaper.h"

#include <fcntl.h>
#include <poll.h>

namespace paddock {

Reaper::~Reaper() {
  constexpr int kPatienceMs = 1000;
  for (const Dying& dying : dying_) {
    pollfd ended{.fd = dying.child.pidfd(), .events = POLLIN};
    if (::poll(&ended, 1, kPatienceMs) == 0) break;
  }
}

void Reaper::Add(Child child) {
  if (child.pidfd() < 0) return;
  WatchedFd end(io_, Fd(::fcntl(child.pidfd(), F_DUPFD_CLOEXEC, 0)));
  const auto entry = dying_.insert(dying_.end(), {std::move(child), std::move(end)});
  entry->end.WhenReadable([this, entry] { dying_.erase(entry); });
}

}  // namespace paddock
