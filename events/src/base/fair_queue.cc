#include "events/src/base/fair_queue.h"

#include <algorithm>
#include <utility>

namespace paddock {

FairQueue::FairQueue(size_t capacity)
    : FairQueue(capacity, capacity < 8 ? 0 : std::max<size_t>(2, capacity / 8)) {}

bool FairQueue::Fits(const Claim& claim) const {
  return claim.amount_ + std::min(claim.tenant().held, reserve_) <= free_ &&
         std::ranges::all_of(claim.accounts_, [&](Accounts::iterator account) {
           return account->second.held + claim.amount_ <= account->second.most;
         });
}

void FairQueue::Grant(Claim& claim) {
  claim.held_ = true;
  free_ -= claim.amount_;
  for (const auto& account : claim.accounts_) account->second.held += claim.amount_;
}

void FairQueue::Dequeue(Claim& claim) {
  Account& line = claim.line();
  line.waiting.erase(*std::exchange(claim.place_, std::nullopt));
  if (line.waiting.empty()) lines_.remove(&line);
  claim.waited_ = Claim::Clock::now() - claim.asked_;
}

std::vector<Task> FairQueue::GrantWaiting() {
  std::vector<Task> granted;
  while (free_ > 0) {
    auto best = lines_.end();
    Claim* next = nullptr;
    for (auto line = lines_.begin(); line != lines_.end(); ++line) {
      Claim* const first = (*line)->waiting.front();
      if (!Fits(*first) || (next != nullptr && next->tenant().held <= first->tenant().held))
        continue;
      best = line;
      next = first;
      if (next->tenant().held == 0) break;
    }
    if (next == nullptr) break;
    lines_.splice(lines_.end(), lines_, best);
    Dequeue(*next);
    Grant(*next);
    granted.push_back(std::exchange(next->granted_, nullptr));
  }
  return granted;
}

FairQueue::Claim::Claim(FairQueue& queue, const std::string& tenant,
                        const std::vector<Quota>& quotas, size_t amount)
    : queue_(queue), amount_(amount) {
  const std::scoped_lock lock(queue_.mutex_);
  accounts_.push_back(queue_.accounts_.try_emplace("tenant " + tenant).first);
  for (const auto& [name, most] : quotas) {
    accounts_.push_back(queue_.accounts_.try_emplace("quota " + name, Account{most}).first);
  }
  for (const auto& account : accounts_) ++account->second.claims;
}

bool FairQueue::Claim::Request(Task granted) {
  const std::scoped_lock lock(queue_.mutex_);
  std::list<Claim*>& waiting = line().waiting;
  if (waiting.empty() && queue_.Fits(*this)) {
    queue_.Grant(*this);
  } else if (granted) {
    if (waiting.empty()) queue_.lines_.push_back(&line());
    place_ = waiting.insert(waiting.end(), this);
    granted_ = std::move(granted);
    asked_ = Clock::now();
  }
  return held_;
}

void FairQueue::Claim::Release() {
  std::unique_lock lock(queue_.mutex_);
  if (place_) queue_.Dequeue(*this);
  const size_t freed = std::exchange(held_, false) ? amount_ : 0;
  queue_.free_ += freed;
  for (const auto& account : std::exchange(accounts_, {})) {
    account->second.held -= freed;
    if (--account->second.claims == 0) queue_.accounts_.erase(account);
  }
  const std::vector<Task> granted = freed > 0 ? queue_.GrantWaiting() : std::vector<Task>();
  lock.unlock();
  for (const Task& tell : granted) tell();
}

bool FairQueue::Claim::held() const {
  const std::scoped_lock lock(queue_.mutex_);
  return held_;
}

std::chrono::milliseconds FairQueue::Claim::waited() const {
  const std::scoped_lock lock(queue_.mutex_);
  return std::chrono::floor<std::chrono::milliseconds>(place_ ? Clock::now() - asked_ : waited_);
}

std::shared_ptr<void> CallRoom::Take(const std::string& tenant, size_t bytes) {
  struct Claims {
    FairQueue::Claim call;
    FairQueue::Claim size;
  };
  const std::shared_ptr<Claims> claims(new Claims{{calls_, tenant}, {bytes_, tenant, {}, bytes}});
  return claims->call.Request() && claims->size.Request() ? claims : nullptr;
}

FairPool::Turn FairPool::Post(const std::string& tenant, Task task) {
  const auto claim = std::make_shared<FairQueue::Claim>(queue_, tenant);
  const Task start = [this, wanted = std::weak_ptr(claim),
                      work = std::make_shared<Task>(std::move(task))] {
    const auto held = wanted.lock();
    if (!held) return;
    threads_.Post([held, work] {
      const std::unique_ptr<FairQueue::Claim, void (*)(FairQueue::Claim*)> turn(
          held.get(), [](FairQueue::Claim* over) { over->Release(); });
      (*work)();
    });
  };
  if (claim->Request(start)) start();
  return claim;
}

}  // namespace paddock
