#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "engine/src/calls/reports.h"
#include "engine/src/tools/tool.h"
#include "events/src/base/clock.h"

namespace paddock {

// Ends a task that waits for something outside the pipeline: when that happens, when time runs out
// or when the task is stopped, whichever is first. Only the winner's report is made.
class Wait : public std::enable_shared_from_this<Wait> {
 public:
  using MakeReport = std::function<Report()>;
  // Safe to call from any thread, also after the Wait has gone.
  using Finish = std::function<void(const MakeReport&)>;

  explicit Wait(Task task) : task_(std::move(task)) {}

  Finish Begin(std::int64_t patience_ms, const MakeReport& on_timeout) {
    const Finish finish = [weak = weak_from_this(), began = NowMs()](const MakeReport& make) {
      const std::shared_ptr<Wait> wait = weak.lock();
      if (!wait || wait->over_.exchange(true)) return;
      Report report = make();
      if (report.result.duration_ms == 0) report.result.duration_ms = NowMs() - began;
      wait->task_.done(std::move(report));
    };
    timer_ = task_.core.watcher().Add(
        {.deadline = NowMs() + patience_ms, .wake = std::bind_front(finish, on_timeout)});
    on_stop_.emplace(task_.stop, [finish] { finish([] { return Cancelled(); }); });
    return finish;
  }

  const Task& task() const { return task_; }

 private:
  const Task task_;
  std::atomic<bool> over_ = false;
  Watch timer_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace paddock
