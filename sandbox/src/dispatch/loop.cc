#include "sandbox/src/dispatch/loop.h"

#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

namespace paddock {

namespace asio = boost::asio;

struct Loop::State {
  std::mutex mutex;  // Guards `io` against posters, which outlive it.
  std::unique_ptr<asio::io_context> io = std::make_unique<asio::io_context>(1);
  std::thread thread;
};

Loop::Loop() : state_(std::make_shared<State>()) {
  const Alarm first_use(io());  // Opens Asio's descriptors now, where it may throw.
  state_->thread = StartThread([&io = io()] {
    const auto work = asio::make_work_guard(io);
    io.run();
  });
}

Loop::~Loop() {
  Stop();
  Join();
  // Destroying a pending task may post another, so that happens outside the lock.
  std::unique_lock lock(state_->mutex);
  const std::unique_ptr<asio::io_context> io = std::move(state_->io);
  lock.unlock();
}

asio::io_context& Loop::io() const { return *state_->io; }

Executor Loop::executor() const {
  return [state = state_](Task task) {
    const std::scoped_lock lock(state->mutex);
    if (state->io) PostTo(*state->io, std::move(task));
  };
}

void Loop::Post(Task task) const { PostTo(io(), std::move(task)); }

void Loop::Stop() const { io().stop(); }

void Loop::Join() {
  if (state_->thread.joinable()) state_->thread.join();
}

}  // namespace paddock
