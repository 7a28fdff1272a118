#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace paddock::cli {

// A fixed number of threads, which start tasks in the order of posting. Destroying it waits for
// every task that was posted.
class Workers {
 public:
  explicit Workers(int threads = 1);

  // `task` must not throw.
  void Post(std::function<void()> task);

 private:
  std::function<void()> Take(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace paddock::cli
