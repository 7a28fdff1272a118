#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace paddock::cli {

// Starts each task once the earlier ones that it depends on are done. Thread-safe.
class Sequencer {
 public:
  using Keys = std::vector<std::string>;
  // Runs on the thread that added the task or finished its last predecessor, and must not block.
  // It calls `done` once, now or later.
  using Start = std::function<void(std::function<void()> done)>;

  // The task comes after every earlier one that holds one of the keys in `after`. Those that it
  // `holds` itself must be among them.
  void Add(const Keys& after, Keys holds, Start start);

  // Blocks until every task is done.
  void Wait();

 private:
  struct Task {
    Keys holds;
    Start start;
    std::size_t predecessors = 0;
    std::vector<std::shared_ptr<Task>> successors;
  };

  void Finish(const std::shared_ptr<Task>& task);
  void StartReady(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable idle_;
  std::map<std::string, std::shared_ptr<Task>> last_holder_;
  std::vector<std::shared_ptr<Task>> ready_;
  bool starting_ = false;  // A thread is in StartReady.
  std::size_t unfinished_ = 0;
};

}  // namespace paddock::cli
