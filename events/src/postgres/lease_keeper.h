// Takes a store's leases from the server, and renews them.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "events/src/log/lease.h"
#include "events/src/postgres/server.h"

namespace paddock::postgres {

// Thread-safe. It does nothing until the first Take.
class LeaseKeeper {
 public:
  LeaseKeeper(LogServer& server, Millis length) : server_(server), length_(length) {}
  LeaseKeeper(const LeaseKeeper&) = delete;
  LeaseKeeper& operator=(const LeaseKeeper&) = delete;
  // Gives the lease back, so nothing may still run under it.
  ~LeaseKeeper();

  // Store::TakeLease and Store::presence.
  [[nodiscard]] Result<std::shared_ptr<const Lease>> Take();
  std::string name() const;
  // The server has refused a write under this lease.
  void End(const Lease& lease);

 private:
  void KeepRenewing();
  std::shared_ptr<Lease> current() const;

  LogServer& server_;
  const Millis length_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Lease> lease_;
  bool taking_ = false;
  Status last_take_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace paddock::postgres
