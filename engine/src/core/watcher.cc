#include "engine/src/core/watcher.h"

#include <map>
#include <set>

#include "engine/src/core/workers.h"
#include "engine/src/records/records.h"
#include "events/src/base/clock.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

constexpr std::chrono::milliseconds kPollInterval{30};

using InterestsBySession = std::map<std::string_view, std::vector<Interest*>>;

Status WakeForChange(const Snapshot& snapshot, const Change& change,
                     const std::vector<Interest*>& interests) {
  std::multimap<std::string_view, Interest*> by_call;
  for (Interest* interest : interests) {
    if (interest->call_id.empty()) interest->wake();
    if (Contains(interest->types, change.type)) by_call.emplace(interest->call_id, interest);
  }
  if (by_call.empty()) return {};
  const Query query{.type = change.type, .from = change.first_seq};
  return snapshot.Scan(change.session, query, [&](const Event& event) {
    const std::string call_id = DecodeField<std::string>(event, "call_id").value_or("");
    for (auto [it, end] = by_call.equal_range(call_id); it != end; ++it) it->second->wake();
    return true;
  });
}

void WakeForDeletions(const Snapshot& snapshot, const InterestsBySession& sessions) {
  for (const auto& [session, interests] : sessions) {
    const Result<Chain> chain = snapshot.Describe(session);
    if (chain || chain.error().code != Code::kNotFound) continue;
    for (const Interest* interest : interests) interest->wake();
  }
}

// Tells `watches` of what came after `position`, and moves that on.
Status WakeForChanges(const Snapshot& snapshot, const std::vector<Watch>& watches,
                      std::int64_t& position) {
  const std::int64_t latest = TRY(snapshot.Position());
  if (latest <= position) return {};
  InterestsBySession sessions;
  for (const Watch& watch : watches) {
    if (!watch->session.empty()) sessions[watch->session].push_back(watch.get());
  }
  const std::vector<Change> changes = TRY(snapshot.ChangesSince(position));
  for (const Change& change : changes) {
    if (change.type == kStoreDeletedEvent) WakeForDeletions(snapshot, sessions);
    const auto found = sessions.find(change.session);
    if (found != sessions.end()) TRY(WakeForChange(snapshot, change, found->second));
  }
  position = latest;
  return {};
}

void WakeForDeadlines(const std::vector<Watch>& watches) {
  const std::int64_t now = NowMs();
  for (const Watch& watch : watches) {
    if (watch->deadline > now) continue;
    watch->deadline = kEndOfLog;
    watch->wake();
  }
}

}  // namespace

Watch Watcher::Add(Interest interest) {
  Watch watch = std::make_shared<Interest>(std::move(interest));
  const std::scoped_lock lock(mutex_);
  if (stopped_) return watch;
  if (!thread_.joinable()) thread_ = StartThread([this] { Run(); });
  if (!watch->session.empty()) position_ = std::min(position_, watch->position);
  if (interests_.empty()) changed_.notify_one();
  interests_.push_back(watch);
  return watch;
}

void Watcher::Poke() {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::all_of(interests_, &std::weak_ptr<Interest>::expired)) return;
  poked_ = true;
  changed_.notify_one();
}

void Watcher::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  lock.unlock();
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Watcher::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopped_ || !interests_.empty(); });
    changed_.wait_for(lock, kPollInterval, [&] { return stopped_ || poked_; });
    if (stopped_) return;
    poked_ = false;
    std::vector<Watch> watches;
    std::erase_if(interests_, [&](const std::weak_ptr<Interest>& interest) {
      if (Watch watch = interest.lock()) watches.push_back(std::move(watch));
      return interest.expired();
    });
    std::int64_t position = std::exchange(position_, kEndOfLog);
    if (std::ranges::all_of(watches, [](const Watch& watch) { return watch->session.empty(); })) {
      position = kEndOfLog;
    }
    lock.unlock();
    if (position != kEndOfLog) {
      // A failed read leaves the position, and so is tried again at the next poll.
      std::ignore =
          read_([&](const Snapshot& at) { return WakeForChanges(at, watches, position); });
    }
    WakeForDeadlines(watches);
    watches.clear();
    lock.lock();
    position_ = std::min(position_, position);
  }
}

}  // namespace paddock
