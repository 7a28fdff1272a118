// Running a body against cached images, and again until nothing has overtaken it.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "events/src/postgres/draft.h"
#include "events/src/postgres/lease_keeper.h"

namespace paddock::postgres {

// Store::Read, Store::Peek and Store::Write. Thread-safe.
class Attempts {
 public:
  // Without `leases` it takes no writes. Both must outlive it. A write that holds locks loses them
  // after `idle_limit` without a word from this process.
  Attempts(LogServer& server, LeaseKeeper* leases, Tags usual_tags, Millis idle_limit)
      : server_(server),
        leases_(leases),
        usual_tags_(std::move(usual_tags)),
        idle_limit_(idle_limit) {}

  [[nodiscard]] Status Read(const std::function<Status(const Snapshot&)>& body);
  [[nodiscard]] Status Peek(const std::function<Status(const Snapshot&)>& body);
  [[nodiscard]] Status Write(const WriteScope& scope, const std::function<Status(Writer&)>& body);

 private:
  class Turn;

  // Within `locked`, if the write holds its locks already. Returns false after a conflict.
  Result<bool> Commit(const WriteScope& scope, const Draft& draft, bool alone,
                      ServerTransaction* locked);
  void TouchDoubtful(const WriteScope& scope, Draft& draft);

  LogServer& server_;
  LeaseKeeper* const leases_;
  const Tags usual_tags_;
  const Millis idle_limit_;
  ImageCache cache_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::multiset<std::string> being_written_;
  std::set<std::string> doubtful_;  // A commit to these failed, and may yet reach the server.
};

}  // namespace paddock::postgres
