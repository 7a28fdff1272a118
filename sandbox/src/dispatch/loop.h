#pragma once

#include <functional>
#include <memory>

#include "events/src/base/thread_pool.h"
#include "sandbox/src/async/waits.h"

namespace paddock {

// A thread that runs tasks, and takes none of the host's signals.
class Loop {
 public:
  // Throws std::exception if the system has no thread or descriptor to spare.
  Loop();
  ~Loop();

  boost::asio::io_context& io() const;
  Executor executor() const;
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
