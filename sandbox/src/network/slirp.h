// The way out of Network::kOutbound.
#pragma once

#include <functional>
#include <memory>

#include <paddock/confinement.h>

#include "events/src/base/paths.h"
#include "sandbox/src/async/waits.h"
#include "sandbox/src/network/namespace.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {

// The system's slirp4netns if it can work here and `confinement` cannot replace it, or
// kSandboxUnavailable.
[[nodiscard]] Result<fs::path> FindSlirp(const Confinement& confinement);

// A slirp4netns process that serves one namespace. It watches a pipe from this process, and so
// ends with it however that ends. Destroying a running one blocks while the kernel takes its
// interface down, for some tens of milliseconds: prefer Stop.
class Slirp {
 public:
  // Called with success once the namespace has its route, and with the cause when the process
  // has ended, before that or after. May destroy the Slirp.
  using Observer = std::function<void(Status)>;

  [[nodiscard]] static Result<std::unique_ptr<Slirp>> Start(boost::asio::io_context& io,
                                                            const fs::path& program,
                                                            const NetNamespace& space,
                                                            Observer observer);

  Slirp(boost::asio::io_context& io, Child child, Fd lifeline, Fd ready, Fd messages,
        Observer observer);

  bool ready() const { return is_ready_; }

  // Kills the process. From now on only `on_end` is called.
  void Stop(std::function<void()> on_end);

 private:
  void Notify(Status status);
  Status Epitaph() const;

  Child child_;
  Fd lifeline_;
  Fd messages_;
  WatchedFd ready_;
  WatchedFd ended_;
  Alarm deadline_;
  Observer observer_;
  bool is_ready_ = false;
};

}  // namespace paddock
