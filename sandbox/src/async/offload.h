// Keeps blocking work off an Asio loop.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "events/src/base/thread_pool.h"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace paddock {

// Use it on the loop's thread.
class Offload {
 public:
  // Dropping it withdraws the callback, and the work too if that has not begun.
  using Ticket = std::shared_ptr<Task>;

  Offload(boost::asio::io_context& io, std::size_t max_threads);
  Offload(const Offload&) = delete;
  Offload& operator=(const Offload&) = delete;
  // Waits only briefly: neither a name lookup nor a hung disk can be interrupted.
  ~Offload();

  // Runs `work`, which must own all that it uses, and then passes its value to `done` on the loop.
  template <typename Work, typename Done>
  [[nodiscard]] Ticket Run(Work work, Done done) {
    auto value = std::make_shared<std::optional<decltype(work())>>();
    return Queue([value, work = std::move(work)] { value->emplace(work()); },
                 [value, done = std::move(done)] { done(std::move(**value)); });
  }

 private:
  Ticket Queue(Task work, Task done);

  struct WayBack;
  const std::shared_ptr<WayBack> way_back_;
  ThreadPool pool_;
};

}  // namespace paddock
