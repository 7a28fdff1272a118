#include "tools/paddock/serve/workers.h"

namespace paddock::cli {

Workers::Workers(int threads) {
  while (threads-- > 0) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      while (const auto task = Take(stop)) task();
    });
  }
}

void Workers::Post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  posted_.notify_one();
}

// Empty once it is time to stop and nothing is left.
std::function<void()> Workers::Take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!posted_.wait(lock, stop, [this] { return !tasks_.empty(); })) return {};
  auto task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

}  // namespace paddock::cli
