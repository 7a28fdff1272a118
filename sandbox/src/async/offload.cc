#include "sandbox/src/async/offload.h"

#include <mutex>
#include <system_error>

#include "sandbox/src/async/waits.h"

namespace paddock {

struct Offload::WayBack {
  std::mutex mutex;
  boost::asio::io_context* io = nullptr;  // Null once the owner is gone.
};

Offload::Offload(boost::asio::io_context& io, size_t max_threads)
    : way_back_(std::make_shared<WayBack>()), pool_(max_threads) {
  way_back_->io = &io;
}

Offload::~Offload() {
  std::unique_lock lock(way_back_->mutex);
  way_back_->io = nullptr;
  lock.unlock();
  pool_.StopWithin(std::chrono::milliseconds(200));
}

Offload::Ticket Offload::Queue(Task work, Task done) {
  Ticket ticket = std::make_shared<Task>(std::move(done));
  const Task task = [back = way_back_, work = std::move(work), wanted = Ticket::weak_type(ticket)] {
    if (wanted.expired()) return;
    work();
    const std::scoped_lock lock(back->mutex);
    if (back->io == nullptr) return;
    PostTo(*back->io, [wanted] {
      if (const Ticket callback = wanted.lock()) (*callback)();
    });
  };
  try {
    pool_.Post(task);
  } catch (const std::system_error&) {
    task();  // With no thread to be had, late is better than never.
  }
  return ticket;
}

}  // namespace paddock
