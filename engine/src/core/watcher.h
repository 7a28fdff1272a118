// How answers, cancellations and locks travel between processes: each engine watches the log.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "events/src/log/store.h"

namespace paddock {

struct Interest {
  std::string session;                  // Empty: only the deadline matters.
  std::string call_id;                  // Empty: any event of the session.
  std::vector<std::string_view> types;  // With a call_id: which of its events.
  std::int64_t position = 0;            // Snapshot::Position() when its owner last looked.
  std::int64_t deadline = kEndOfLog;    // A time.
  // Called on the watcher's thread, and must not block: for each such event (perhaps twice), once
  // the deadline has passed, and if the session is deleted.
  std::function<void()> wake;
};

// The interest lasts as long as this does.
using Watch = std::shared_ptr<Interest>;

// Polls while there is any interest, and otherwise sleeps.
class Watcher {
 public:
  using Reader = std::function<Status(const std::function<Status(const Snapshot&)>&)>;

  explicit Watcher(Reader read) : read_(std::move(read)) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { Stop(); }

  [[nodiscard]] Watch Add(Interest interest);
  // This process has committed something: look now and not at the next poll.
  void Poke();
  void Stop();

 private:
  void Run();

  const Reader read_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<Interest>> interests_;
  std::int64_t position_ = kEndOfLog;  // Every interest has heard of all that came before it.
  bool poked_ = false;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace paddock
