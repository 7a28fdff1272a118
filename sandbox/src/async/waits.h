// Waiting on an Asio loop, for code whose objects have a single owner. A callback runs on the
// loop's thread, never from within the call that set it and never after its object's end. It may
// destroy that object. Use these only on the loop's thread, or while the loop does not run.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "events/src/base/fd.h"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace paddock {

// An owned, non-blocking descriptor. If the loop cannot watch it, it is closed at once: waits then
// end immediately, and reading or writing fails.
class WatchedFd {
 public:
  WatchedFd(boost::asio::io_context& io, Fd fd);
  WatchedFd(WatchedFd&&) noexcept = default;
  WatchedFd& operator=(WatchedFd&&) noexcept = default;
  ~WatchedFd() = default;

  int get() const;
  // Each calls back once, also on an error or the end of the stream.
  void WhenReadable(std::function<void()> callback);
  void WhenWritable(std::function<void()> callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

class Alarm {
 public:
  explicit Alarm(boost::asio::io_context& io);
  Alarm(Alarm&&) noexcept = default;
  Alarm& operator=(Alarm&&) noexcept = default;
  ~Alarm() = default;

  // Calls back once after `delay`, in place of whatever was set before.
  void Set(std::chrono::milliseconds delay, std::function<void()> callback);
  void Cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Queues `callback` on the loop. Unlike the rest, from any thread, and it cannot be withdrawn.
void PostTo(boost::asio::io_context& io, std::function<void()> callback);

}  // namespace paddock
