#pragma once

#include <chrono>
#include <cstdint>
#include <future>

#include <paddock/audit.h>

namespace paddock {

// Counts work, and tells a Progress often enough for a person.
class ProgressMeter {
 public:
  explicit ProgressMeter(const Progress& progress) : progress_(progress) {}

  void Expect(std::int64_t more) { total_ += more; }

  void Advance(std::int64_t by = 1) {
    done_ += by;
    if (progress_ && ++steps_ % 256 == 0) progress_(done_, total_);
  }

  // The result of work on another thread, which cannot say how far it has come.
  template <typename T>
  T Await(std::future<T> work) const {
    while (work.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      if (progress_) progress_(done_, 0);
    }
    return work.get();
  }

 private:
  const Progress& progress_;
  std::int64_t total_ = 0;
  std::int64_t done_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace paddock
