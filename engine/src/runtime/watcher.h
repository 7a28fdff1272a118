// How answers, cancellations and locks travel between processes: each engine watches the log.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "events/src/log/store.h"

namespace paddock {

class Log;

struct Interest {
  std::string session;                  // Empty: only the delay matters.
  std::int64_t from = 0;                // The first seq that its owner has not seen.
  std::string call_id;                  // Empty: any event of the session.
  std::vector<std::string_view> types;  // With a call_id: which of its events.
  std::optional<std::chrono::milliseconds> delay;
  // Called on the watcher's thread, and must not block: for each such event (perhaps again), once
  // the delay has passed, and if the session is deleted or the log is lost.
  std::function<void()> wake;
};

// An interest lasts as long as this does.
using Watch = std::shared_ptr<void>;

// Polls while there is any interest, and otherwise sleeps.
class Watcher {
 public:
  explicit Watcher(const Log& log) : log_(log) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { Stop(); }

  [[nodiscard]] Watch Add(Interest interest);
  // This process has committed something: look now and not at the next poll.
  void Poke();
  void Stop();

 private:
  struct Entry;
  struct Looked;
  using Entries = std::vector<std::shared_ptr<Entry>>;

  void Run();
  void Poll(const Entries& entries);
  Result<Looked> WakeForChanges(const Snapshot& snapshot, const Entries& entries) const;
  // Returns the session's length.
  static Result<std::int64_t> WakeForSession(const Snapshot& snapshot,
                                             const std::vector<Entry*>& entries);

  const Log& log_;
  std::optional<Cursor> cursor_;  // Of the last poll. Only the watcher's thread uses it.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<Entry>> entries_;
  bool poked_ = false;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace paddock
