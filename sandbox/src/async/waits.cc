#include "sandbox/src/async/waits.h"

#include <cstdint>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace paddock {

struct WatchedFd::State : std::enable_shared_from_this<State> {
  explicit State(boost::asio::io_context& io) : descriptor(io) {}

  void Wait(boost::asio::posix::descriptor_base::wait_type what, std::function<void()> callback) {
    descriptor.async_wait(what, [self = weak_from_this(), callback = std::move(callback)](auto) {
      if (!self.expired()) callback();
    });
  }

  boost::asio::posix::stream_descriptor descriptor;
};

WatchedFd::WatchedFd(boost::asio::io_context& io, Fd fd) : state_(std::make_shared<State>(io)) {
  boost::system::error_code error;
  if (!state_->descriptor.assign(fd.get(), error)) static_cast<void>(fd.Release());
}

int WatchedFd::get() const { return state_->descriptor.native_handle(); }

void WatchedFd::WhenReadable(std::function<void()> callback) {
  state_->Wait(boost::asio::posix::descriptor_base::wait_read, std::move(callback));
}

void WatchedFd::WhenWritable(std::function<void()> callback) {
  state_->Wait(boost::asio::posix::descriptor_base::wait_write, std::move(callback));
}

struct Alarm::State {
  explicit State(boost::asio::io_context& io) : timer(io) {}

  boost::asio::steady_timer timer;
  std::uint64_t setting = 0;  // Asio cannot withdraw a wait that has already come due.
};

Alarm::Alarm(boost::asio::io_context& io) : state_(std::make_shared<State>(io)) {}

void Alarm::Set(std::chrono::milliseconds delay, std::function<void()> callback) {
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = std::weak_ptr(state_), setting = ++state_->setting,
                            callback = std::move(callback)](auto) {
    const bool current = !state.expired() && state.lock()->setting == setting;
    if (current) callback();
  });
}

void Alarm::Cancel() {
  ++state_->setting;
  state_->timer.cancel();
}

void PostTo(boost::asio::io_context& io, std::function<void()> callback) {
  boost::asio::post(io, std::move(callback));
}

}  // namespace paddock
