// Threads to run tasks on. Boost.Asio does the queueing, and stays out of this header since it is
// slow to compile.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>

#include <paddock/diagnostics.h>

namespace paddock {

using Task = std::function<void()>;

// Has a task run, never within the call. A host may call back after the engine has gone, so this
// stays safe to use for ever: a task that comes after its pool has stopped is dropped.
using Executor = std::function<void(Task)>;

// A thread that takes none of the host's signals.
std::thread StartThread(Task body);

class ThreadPool {
 public:
  // Threads start as they are needed; posting throws std::system_error if not even one can.
  // An exception from a task is reported to `log`.
  explicit ThreadPool(std::size_t most_threads, LogSink log = {});
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { Stop(); }

  void Post(Task task) const;
  Executor executor() const;
  // Runs its tasks one at a time and in order.
  Executor MakeStrand() const;

  bool OwnsThisThread() const;

  // Finishes the tasks that were posted before, and ends the threads.
  void Stop();
  // The same, for tasks that cannot be interrupted and own all that they use: after `patience` the
  // threads are left to end by themselves.
  void StopWithin(std::chrono::milliseconds patience);

 private:
  class Queue;
  const std::shared_ptr<Queue> queue_;
};

}  // namespace paddock
