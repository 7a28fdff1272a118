// Keeps blocking work off an Asio loop.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace paddock {

// At most `max_threads` threads, which exist only while there is work. Use it on the loop's thread.
class Workers {
 public:
  // Dropping it withdraws the callback, and the work too if that has not begun.
  using Ticket = std::shared_ptr<std::function<void()>>;

  Workers(boost::asio::io_context& io, std::size_t max_threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Waits only briefly: a name lookup cannot be interrupted, so its thread is left to finish.
  ~Workers();

  // Runs `work`, which must own all that it uses, and then passes its value to `done` on the loop.
  template <typename Work, typename Done>
  [[nodiscard]] Ticket Run(Work work, Done done) {
    auto value = std::make_shared<std::optional<decltype(work())>>();
    return Queue([value, work = std::move(work)] { value->emplace(work()); },
                 [value, done = std::move(done)] { done(std::move(**value)); });
  }

 private:
  Ticket Queue(std::function<void()> work, std::function<void()> done);

  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace paddock
