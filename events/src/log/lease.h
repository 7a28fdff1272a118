// A presence that runs out unless it is renewed, as this machine sees it.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include <paddock/result.h>

#include "events/src/base/fd.h"

namespace paddock {

// A reading of CLOCK_BOOTTIME, which nobody can set and which goes on while the machine sleeps.
using BootTime = std::chrono::nanoseconds;
BootTime BootNow();

// The server counts a lease's length from when it grants it. Here it is counted from just before
// the request was sent, less a fifth in which to kill commands, so it always ends here first. Once
// ended it stays so. Thread-safe.
class Lease {
 public:
  // `asked` is BootNow() from before the request that the server granted.
  [[nodiscard]] static Result<std::shared_ptr<Lease>> Begin(std::string name,
                                                            std::chrono::milliseconds length,
                                                            BootTime asked);
  Lease(std::string name, std::chrono::milliseconds length, Fd timer);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  // Returns false if the renewal came too late. The store then needs a lease with a new name.
  bool Renew(BootTime asked);
  // For when the server no longer knows it.
  void End();

  const std::string& name() const { return name_; }
  bool live() const;
  // Becomes readable when it ends, even if this process is stopped. Poll it, and never read it.
  int timer() const { return timer_.get(); }
  // Requested when it ends, on a thread that waits for nothing else. A callback must not own it.
  std::stop_token ended() const { return ended_.get_token(); }

 private:
  void SetDeadline(BootTime deadline);
  void AwaitEnd();

  const std::string name_;
  const BootTime usable_;
  const Fd timer_;
  mutable std::mutex mutex_;
  BootTime deadline_{};
  std::stop_source ended_;
  std::thread thread_;
};

}  // namespace paddock
