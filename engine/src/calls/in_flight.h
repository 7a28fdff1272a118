// The calls and runs that are under way in one engine. It reaches them without the log or a worker.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "engine/src/model/call_state.h"
#include "engine/src/sessions/locks.h"
#include "events/src/base/fair_queue.h"

namespace paddock {

// What a call has been told from outside. None of it is ever taken back.
struct Interruption {
  std::optional<Cancellation> cancelled;
  bool draining = false;
  bool closing = false;
};

// Thread-safe.
class InFlight {
 private:
  struct Entry {
    std::optional<RunKind> run;
    Task wake;
    Interruption interruption;
    std::stop_source stop;
    std::vector<std::string> ancestors;  // Of its session, as far as they are known.
  };
  using Key = std::pair<std::string, std::string>;  // A session and a call id.
  using Entries = std::multimap<Key, Entry>;

 public:
  // Of one tenant.
  static constexpr std::size_t kMostCalls = 16384;
  static constexpr std::size_t kMostArgumentBytes = std::size_t{256} << 20U;

  // Close waits until every ticket has gone.
  class Ticket {
   public:
    Ticket(InFlight& owner, Entries::iterator entry, std::shared_ptr<void> room = nullptr)
        : owner_(owner), entry_(entry), room_(std::move(room)) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // For a run that this call starts, which inherits its interruption.
    std::unique_ptr<Ticket> ForRun(RunKind kind) const;
    // From now on, Holds no longer counts it.
    void Disown();
    // Until then only its tenant is known.
    void SetAncestors(std::vector<std::string> ancestors);

    Interruption interruption() const;
    // Requested on a cancel and on Close.
    std::stop_source stop() const { return entry_->second.stop; }

   private:
    InFlight& owner_;
    const Entries::iterator entry_;
    std::shared_ptr<void> room_;
  };

  // `wake` is called on any change of the interruption. Fails with kLimitReached or kEngineClosed.
  [[nodiscard]] Result<std::unique_ptr<Ticket>> Admit(const std::string& tenant,
                                                      const std::string& session,
                                                      const std::string& call_id,
                                                      std::size_t argument_bytes, Task wake);

  // Whether someone here will log the end of such a run.
  bool Holds(const std::string& session, const std::string& call_id, RunKind kind) const;

  // Returns whether any call was meant.
  using Selector = std::function<bool(const std::string& session, const std::string& call_id,
                                      const std::vector<std::string>& ancestors)>;
  bool Cancel(const Selector& meant, const Cancellation& why);
  // Lets no more calls in, and waits up to `patience` for all but the jobs.
  void Drain(std::chrono::milliseconds patience);
  // Lets no more calls in, stops everything, and waits for that.
  void Close();

 private:
  bool Interrupt(const Selector& meant, const std::function<void(Interruption&)>& change);

  mutable std::mutex mutex_;
  std::condition_variable left_;
  Entries entries_;
  std::size_t calls_ = 0;
  CallRoom room_{kMostCalls, kMostArgumentBytes};
  bool closed_ = false;
};

}  // namespace paddock
