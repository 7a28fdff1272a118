#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <utility>

#include "events/src/base/thread_pool.h"

namespace paddock {

// Bounds how many calls run at once. The rest get their turns in order. Thread-safe.
class Slots {
 public:
  // A slot, or a place in the queue for one.
  class Claim {
   public:
    // `granted` is called if the slot comes later. It must not block.
    Claim(Slots& slots, Task granted) : slots_(slots), granted_(std::move(granted)) {
      const std::scoped_lock lock(slots_.mutex_);
      held_ = slots_.free_ > 0;
      if (held_) {
        --slots_.free_;
      } else {
        place_ = slots_.queue_.insert(slots_.queue_.end(), this);
      }
    }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    ~Claim() {
      const std::scoped_lock lock(slots_.mutex_);
      if (!held_) {
        slots_.queue_.erase(place_);
      } else if (slots_.queue_.empty()) {
        ++slots_.free_;
      } else {
        Claim& next = *slots_.queue_.front();
        slots_.queue_.pop_front();
        next.held_ = true;
        next.granted_();
      }
    }

    bool held() const {
      const std::scoped_lock lock(slots_.mutex_);
      return held_;
    }

   private:
    Slots& slots_;
    const Task granted_;
    bool held_ = false;
    std::list<Claim*>::iterator place_;
  };

  explicit Slots(std::size_t count) : free_(count) {}

 private:
  std::mutex mutex_;
  std::size_t free_;
  std::list<Claim*> queue_;
};

}  // namespace paddock
