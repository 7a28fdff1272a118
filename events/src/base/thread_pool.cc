#include "events/src/base/thread_pool.h"

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>

#include "events/src/base/strings.h"

namespace paddock {

namespace asio = boost::asio;

std::thread StartThread(Task body) {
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

// Shared by the pool, its executors and its threads, so that the context outlives them all.
class ThreadPool::Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue(size_t most_threads, LogSink log) : most_threads_(most_threads), log_(std::move(log)) {}

  asio::io_context::executor_type executor() { return context_.get_executor(); }

  void Post(const auto& to, Task task) {
    const std::scoped_lock lock(mutex_);
    if (!work_.owns_work()) return;
    if (threads_.size() <= unfinished_ && threads_.size() < most_threads_) AddThread();
    ++unfinished_;
    asio::post(to, [this, task = std::move(task)]() mutable { Run(std::exchange(task, {})); });
  }

  // Takes no more tasks, and gives up the threads, which end with the last one.
  std::vector<std::thread> Close() {
    const std::scoped_lock lock(mutex_);
    work_.reset();
    return std::exchange(threads_, {});
  }

  bool AwaitIdle(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    return idle_.wait_for(lock, patience, [&] { return unfinished_ == 0; });
  }

 private:
  void AddThread() try {
    threads_.push_back(StartThread([self = shared_from_this()] { self->context_.run(); }));
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
  }

  void Run(Task task) {
    try {
      std::exchange(task, {})();  // What it holds may post as it goes, so it goes first.
    } catch (const std::exception& error) {
      if (log_) log_(Severity::kError, Cat("a callback threw: ", error.what()));
    } catch (...) {
      if (log_) log_(Severity::kError, "a callback threw");
    }
    const std::scoped_lock lock(mutex_);
    if (--unfinished_ == 0) idle_.notify_all();
  }

  const size_t most_threads_;
  const LogSink log_;
  asio::io_context context_;
  std::mutex mutex_;
  std::condition_variable idle_;
  asio::executor_work_guard<asio::io_context::executor_type> work_{context_.get_executor()};
  std::vector<std::thread> threads_;
  size_t unfinished_ = 0;
};

ThreadPool::ThreadPool(size_t most_threads, LogSink log)
    : queue_(std::make_shared<Queue>(most_threads, std::move(log))) {}

void ThreadPool::Post(Task task) const { queue_->Post(queue_->executor(), std::move(task)); }

Executor ThreadPool::executor() const {
  return [queue = queue_](Task task) { queue->Post(queue->executor(), std::move(task)); };
}

Executor ThreadPool::MakeStrand() const {
  struct Strand {
    std::shared_ptr<Queue> queue;  // First, since the strand must go before its context.
    asio::strand<asio::io_context::executor_type> order;
    void operator()(Task task) const { queue->Post(order, std::move(task)); }
  };
  return Strand{queue_, asio::make_strand(queue_->executor())};
}

bool ThreadPool::OwnsThisThread() const { return queue_->executor().running_in_this_thread(); }

void ThreadPool::Stop() {
  for (std::thread& thread : queue_->Close()) thread.join();
}

void ThreadPool::StopWithin(std::chrono::milliseconds patience) {
  std::vector<std::thread> threads = queue_->Close();
  const bool idle = queue_->AwaitIdle(patience);
  for (std::thread& thread : threads) idle ? thread.join() : thread.detach();
}

}  // namespace paddock
