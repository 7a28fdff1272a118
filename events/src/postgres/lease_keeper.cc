#include "events/src/postgres/lease_keeper.h"

#include <tuple>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/thread_pool.h"

namespace paddock::postgres {

LeaseKeeper::~LeaseKeeper() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  lock.unlock();
  changed_.notify_all();
  if (!thread_.joinable()) return;
  thread_.join();
  lease_->End();
  // If this fails, the lease runs out.
  std::ignore = RunAlone(server_, {.lane = PoolLane::kLease, .writes = true},
                         {"SELECT paddock.end_lease($1)", {lease_->name()}});
}

std::shared_ptr<Lease> LeaseKeeper::current() const {
  const std::scoped_lock lock(mutex_);
  return lease_;
}

std::string LeaseKeeper::name() const {
  const std::shared_ptr<Lease> lease = current();
  return lease ? lease->name() : "";
}

void LeaseKeeper::End(const Lease& lease) {
  if (const std::shared_ptr<Lease> ours = current(); ours.get() == &lease) ours->End();
}

Result<std::shared_ptr<const Lease>> LeaseKeeper::Take() {
  std::unique_lock lock(mutex_);
  if (lease_ && lease_->live()) return lease_;
  if (taking_) {  // All who come meanwhile share the one request, and its failure.
    changed_.wait(lock, [this] { return !taking_; });
    return last_take_.map([this]() -> std::shared_ptr<const Lease> { return lease_; });
  }
  taking_ = true;
  lock.unlock();
  const std::string name = RandomHex(8);
  const BootTime asked = BootNow();
  const Result<std::shared_ptr<Lease>> taken =
      RunAlone(server_, {.lane = PoolLane::kShort, .writes = true},
               {"SELECT paddock.take_lease($1, $2)", {name, Cat(length_.count())}})
          .and_then([&](const ResultRows&) { return Lease::Begin(name, length_, asked); });
  lock.lock();
  taking_ = false;
  changed_.notify_all();
  last_take_ = taken.map([](const auto&) {});
  if (taken && !(*taken)->live()) {
    last_take_ = Fail(Code::kStorage, "the server of the log ", server_.shown(),
                      " took longer to grant a lease than the lease lasts; try again");
  }
  TRY(last_take_);
  lease_ = *taken;
  if (!thread_.joinable()) thread_ = StartThread([this] { KeepRenewing(); });
  return lease_;
}

void LeaseKeeper::KeepRenewing() {
  // Short enough to leave time for another try, on another connection.
  const TransactionOptions options{.lane = PoolLane::kLease, .writes = true, .limit = length_ / 4};
  for (Millis pause = length_ / 5;;) {
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, pause, [this] { return closing_; })) return;
    const std::shared_ptr<Lease> lease = lease_;
    lock.unlock();
    pause = length_ / 5;
    if (!lease->live()) continue;
    const BootTime asked = BootNow();
    const Result<ResultRows> renewed =
        RunAlone(server_, options,
                 {"SELECT paddock.renew_lease($1, $2)", {lease->name(), Cat(length_.count())}});
    if (!renewed) {
      pause = length_ / 30;
    } else if (renewed->Flag(0, 0)) {
      lease->Renew(asked);
    } else {
      lease->End();
    }
  }
}

}  // namespace paddock::postgres
