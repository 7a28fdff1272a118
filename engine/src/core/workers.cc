#include "engine/src/core/workers.h"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

#include "events/src/base/strings.h"

namespace paddock {

std::thread StartThread(std::function<void()> body) {
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      // Blocking a fault would end the process without the host's crash handler.
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const inherited;
  return std::thread(std::move(body));
}

class Pool::Queue {
 public:
  using Task = std::function<void()>;

  // The tasks of one strand. It is in `ready_`, or being run, whenever it has any.
  struct Lane {
    std::deque<Task> tasks;
    bool scheduled = false;
  };

  Queue(size_t size, LogSink log) : size_(size), log_(std::move(log)) {}

  void Post(const std::shared_ptr<Lane>& lane, Task task) {
    std::unique_lock lock(mutex_);
    if (stopped_) return;
    while (threads_.size() < size_) threads_.push_back(StartThread([this] { Serve(); }));
    lane->tasks.push_back(std::move(task));
    if (std::exchange(lane->scheduled, true)) return;
    ready_.push_back(lane);
    lock.unlock();
    changed_.notify_one();
  }

  bool OwnsThisThread() {
    const std::scoped_lock lock(mutex_);
    return std::ranges::count(threads_, std::this_thread::get_id(), &std::thread::get_id) > 0;
  }

  void Stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    std::vector<std::thread> threads = std::exchange(threads_, {});
    lock.unlock();
    changed_.notify_all();
    for (std::thread& thread : threads) thread.join();
  }

 private:
  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return stopped_ || !ready_.empty(); });
      if (ready_.empty()) return;
      const std::shared_ptr<Lane> lane = std::move(ready_.front());
      ready_.pop_front();
      Task task = std::exchange(lane->tasks.front(), nullptr);
      lane->tasks.pop_front();
      lock.unlock();
      Run(task);
      task = nullptr;  // What it holds may post as it goes.
      lock.lock();
      lane->scheduled = !lane->tasks.empty();
      if (lane->scheduled) ready_.push_back(lane);
    }
  }

  void Run(const Task& task) const {
    try {
      task();
    } catch (const std::exception& error) {
      log_(Severity::kError, Cat("a callback threw: ", error.what()));
    } catch (...) {
      log_(Severity::kError, "a callback threw");
    }
  }

  const size_t size_;
  const LogSink log_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Lane>> ready_;
  std::vector<std::thread> threads_;
  bool stopped_ = false;
};

Pool::Pool(size_t threads, LogSink log)
    : queue_(std::make_shared<Queue>(threads, std::move(log))) {}

Executor Pool::executor() const {
  return [queue = queue_](Queue::Task task) {
    queue->Post(std::make_shared<Queue::Lane>(), std::move(task));
  };
}

Executor Pool::MakeStrand() const {
  return [queue = queue_, lane = std::make_shared<Queue::Lane>()](Queue::Task task) {
    queue->Post(lane, std::move(task));
  };
}

bool Pool::OwnsThisThread() const { return queue_->OwnsThisThread(); }

void Pool::Stop() { queue_->Stop(); }

}  // namespace paddock
