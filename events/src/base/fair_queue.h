// Shares out something scarce among tenants: slots, threads, or room for calls.
#pragma once

#include <chrono>
#include <cstddef>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "events/src/base/thread_pool.h"

namespace paddock {

// The most that all the claims which give this name may hold together.
struct Quota {
  std::string name;
  std::size_t most = 0;
};

// One rule keeps any tenant from taking it all: a tenant must leave as much free as it holds
// already, up to the reserve. What comes free goes to the waiting tenant that holds least, and
// within a tenant to the oldest claim. A tenant without a claim costs nothing. Thread-safe.
class FairQueue {
 public:
  class Claim;

  FairQueue(std::size_t capacity, std::size_t reserve) : free_(capacity), reserve_(reserve) {}
  // Of eight or more it holds back an eighth, and at least two.
  explicit FairQueue(std::size_t capacity);

 private:
  struct Account {
    std::size_t most = std::numeric_limits<std::size_t>::max();
    std::size_t held = 0;
    std::size_t claims = 0;
    std::list<Claim*> waiting;  // Those whose innermost account this is.
  };
  using Accounts = std::map<std::string, Account>;

  // The caller of these holds the mutex.
  bool Fits(const Claim& claim) const;
  void Grant(Claim& claim);
  void Dequeue(Claim& claim);
  std::vector<Task> GrantWaiting();

  std::mutex mutex_;
  std::size_t free_;
  const std::size_t reserve_;
  Accounts accounts_;
  std::list<Account*> lines_;  // Those in which claims wait. The one served last is at the end.
};

// A part of a FairQueue, or a place in the line for it. It must not outlive the queue.
class FairQueue::Claim {
 public:
  // `quotas` lie within each other, outermost first.
  Claim(FairQueue& queue, const std::string& tenant, const std::vector<Quota>& quotas = {},
        std::size_t amount = 1);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { Release(); }

  // Call it once. Returns whether the claim is held now. If not, and `granted` is given, it waits
  // its turn. `granted` is then called on any thread, perhaps as the claim goes, and must not
  // block.
  [[nodiscard]] bool Request(Task granted = nullptr);
  // Gives back what it holds, or its place, for good.
  void Release();

  bool held() const;
  // How long it has stood in line.
  std::chrono::milliseconds waited() const;

 private:
  friend class FairQueue;
  using Clock = std::chrono::steady_clock;

  Account& tenant() const { return accounts_.front()->second; }
  Account& line() const { return accounts_.back()->second; }

  FairQueue& queue_;
  const std::size_t amount_;
  std::vector<Accounts::iterator> accounts_;  // The tenant's, and then those of the quotas.
  Task granted_;
  bool held_ = false;
  std::optional<std::list<Claim*>::iterator> place_;
  Clock::time_point asked_;
  Clock::duration waited_{};
};

// Room for the calls that are open at once, by their number and their size. Thread-safe.
class CallRoom {
 public:
  // One tenant alone may have this much. A quarter as much again is held back for others.
  CallRoom(std::size_t calls, std::size_t bytes)
      : calls_(calls + (calls / 4), calls / 4), bytes_(bytes + (bytes / 4), bytes / 4) {}

  // The room is held for as long as the result is. Null if there is none.
  [[nodiscard]] std::shared_ptr<void> Take(const std::string& tenant, std::size_t bytes);

 private:
  FairQueue calls_;
  FairQueue bytes_;
};

// Threads that tenants take turns at.
class FairPool {
 public:
  using Turn = std::shared_ptr<const FairQueue::Claim>;

  FairPool(std::size_t most_threads, LogSink log)
      : queue_(most_threads), threads_(most_threads, std::move(log)) {}

  // Dropping the result withdraws a task that is still in line.
  [[nodiscard]] Turn Post(const std::string& tenant, Task task);
  void Stop() { threads_.Stop(); }

 private:
  FairQueue queue_;
  ThreadPool threads_;
};

}  // namespace paddock
