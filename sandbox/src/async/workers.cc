#include "sandbox/src/async/workers.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "sandbox/src/async/waits.h"

namespace paddock {

struct Workers::State {
  struct Job {
    std::function<void()> work;
    Ticket::weak_type done;
  };

  // Works until the queue is empty.
  void Drain() {
    std::unique_lock lock(mutex);
    while (!queue.empty()) {
      Job job = std::move(queue.front());
      queue.pop_front();
      if (job.done.expired()) continue;
      lock.unlock();
      std::exchange(job.work, {})();
      lock.lock();
      if (io == nullptr) break;
      PostTo(*io, [done = std::move(job.done)] {
        if (const auto callback = done.lock()) (*callback)();
      });
    }
    --threads;
    idle.notify_all();
  }

  std::mutex mutex;
  std::condition_variable idle;
  boost::asio::io_context* io = nullptr;  // Null once the owner is gone.
  std::deque<Job> queue;
  size_t threads = 0;
  size_t max_threads = 0;
};

Workers::Workers(boost::asio::io_context& io, size_t max_threads)
    : state_(std::make_shared<State>()) {
  state_->io = &io;
  state_->max_threads = max_threads;
}

Workers::~Workers() {
  std::unique_lock lock(state_->mutex);
  state_->io = nullptr;
  state_->queue.clear();
  state_->idle.wait_for(lock, std::chrono::milliseconds(200), [&] { return state_->threads == 0; });
}

Workers::Ticket Workers::Queue(std::function<void()> work, std::function<void()> done) {
  auto ticket = std::make_shared<std::function<void()>>(std::move(done));
  {
    const std::scoped_lock lock(state_->mutex);
    std::erase_if(state_->queue, [](const State::Job& job) { return job.done.expired(); });
    state_->queue.push_back({std::move(work), ticket});
    if (state_->threads == state_->max_threads) return ticket;
    ++state_->threads;
  }
  try {
    std::thread([state = state_] { state->Drain(); }).detach();
  } catch (const std::system_error&) {
    state_->Drain();  // With no thread to be had, late is better than never.
  }
  return ticket;
}

}  // namespace paddock
