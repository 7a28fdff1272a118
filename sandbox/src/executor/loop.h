#pragma once

#include <functional>
#include <memory>

#include "sandbox/src/async/waits.h"

namespace paddock {

using Task = std::function<void()>;

// A thread that runs tasks, with every signal blocked.
class Loop {
 public:
  // Posts a task from any thread. It may outlive the loop, and then does nothing.
  using Poster = std::function<void(Task)>;

  // Throws std::exception if the system has no thread or descriptor to spare.
  Loop();
  ~Loop();

  boost::asio::io_context& io() const;
  Poster poster() const;
  void Post(Task task) const;

  // Ends the thread after the present task. Call it from a task.
  void Stop() const;
  // Waits for Stop. What was made for the loop may then be destroyed on any thread.
  void Join();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace paddock
