// Asks as hosts and operators see and answer them.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <paddock/engine.h>

#include "approval/src/asks/answerers.h"
#include "engine/src/runtime/log.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

[[nodiscard]] Result<Ask> GetAsk(const Log& log, const std::string& id);
[[nodiscard]] Result<std::vector<Ask>> ListAsks(Log& log, const std::string& session);

// Logs `answer`, and the grants that it makes.
[[nodiscard]] Result<Ask> DecideAsk(Log& log, const std::string& id, const Answer& answer);

// The host's chain of answerers. Thread-safe.
class Answerers {
 public:
  // A Reply can outlive the engine, and so must not keep its log.
  Answerers(std::weak_ptr<Log> log, Executor callbacks)
      : log_(std::move(log)), callbacks_(std::move(callbacks)) {}

  void Add(Answerer answerer);
  // Puts `ask` to each in turn and logs the answer, or calls `unanswered` if all pass.
  void Consult(const Ask& ask, Task unanswered) const;
  // Drops them, and any that are added later.
  void Close();

 private:
  const std::weak_ptr<Log> log_;
  const Executor callbacks_;
  mutable std::mutex mutex_;
  std::vector<Answerer> chain_;
  bool closed_ = false;
};

}  // namespace paddock
