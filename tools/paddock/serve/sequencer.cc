#include "tools/paddock/serve/sequencer.h"

#include <utility>

namespace paddock::cli {

void Sequencer::Add(const Keys& after, Keys holds, Start start) {
  const auto task = std::make_shared<Task>(Task{std::move(holds), std::move(start)});
  std::unique_lock lock(mutex_);
  ++unfinished_;
  for (const std::string& key : after) {
    const auto holder = last_holder_.find(key);
    if (holder == last_holder_.end()) continue;
    holder->second->successors.push_back(task);
    ++task->predecessors;
  }
  for (const std::string& key : task->holds) last_holder_[key] = task;
  if (task->predecessors == 0) ready_.push_back(task);
  StartReady(lock);
}

void Sequencer::Finish(const std::shared_ptr<Task>& task) {
  std::unique_lock lock(mutex_);
  for (const std::string& key : task->holds) {
    const auto holder = last_holder_.find(key);
    if (holder != last_holder_.end() && holder->second == task) last_holder_.erase(holder);
  }
  for (std::shared_ptr<Task>& next : std::exchange(task->successors, {})) {
    if (--next->predecessors == 0) ready_.push_back(std::move(next));
  }
  --unfinished_;
  StartReady(lock);
}

// A loop, since a long chain of tasks that are done at once would overflow the stack.
void Sequencer::StartReady(std::unique_lock<std::mutex>& lock) {
  if (std::exchange(starting_, true)) return;
  while (!ready_.empty()) {
    const std::vector<std::shared_ptr<Task>> tasks = std::exchange(ready_, {});
    lock.unlock();
    for (const auto& task : tasks) std::exchange(task->start, {})([this, task] { Finish(task); });
    lock.lock();
  }
  starting_ = false;
  if (unfinished_ == 0) idle_.notify_all();
}

void Sequencer::Wait() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [&] { return unfinished_ == 0 && !starting_; });
}

}  // namespace paddock::cli
