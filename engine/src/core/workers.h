// Threads to run tasks on. Hosts may call back after the engine has gone, so unlike Asio's these
// handles stay safe to post to for ever.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include <paddock/diagnostics.h>

namespace paddock {

// A thread that takes none of the host's signals.
std::thread StartThread(std::function<void()> body);

// A copyable way to have tasks run. A task posted after its pool has stopped is dropped.
using Executor = std::function<void(std::function<void()>)>;

class Pool {
 public:
  // The threads start with the first task. An exception from a task is reported to `log`.
  Pool(std::size_t threads, LogSink log);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { Stop(); }

  Executor executor() const;
  // Runs its tasks one at a time and in order.
  Executor MakeStrand() const;

  bool OwnsThisThread() const;

  // Finishes the tasks that were posted before, and ends the threads.
  void Stop();

 private:
  class Queue;
  std::shared_ptr<Queue> queue_;
};

}  // namespace paddock
