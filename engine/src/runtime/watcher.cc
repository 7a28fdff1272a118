#include "engine/src/runtime/watcher.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "engine/src/runtime/log.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

struct Watcher::Entry : Interest {
  std::chrono::steady_clock::time_point added = std::chrono::steady_clock::now();
  bool caught_up = false;  // It has heard of all that came before the watcher's cursor.

  void WakeForGood() {
    session.clear();
    wake();
  }
};

// What a poll has seen. It counts only once the read has succeeded.
struct Watcher::Looked {
  Cursor cursor;
  std::vector<std::pair<Entry*, std::int64_t>> reached;  // With the length of its session.
};

Watch Watcher::Add(Interest interest) {
  const auto entry = std::make_shared<Entry>(Entry{std::move(interest)});
  const std::scoped_lock lock(mutex_);
  if (stopped_) return entry;
  if (!thread_.joinable()) thread_ = StartThread([this] { Run(); });
  if (entries_.empty()) changed_.notify_one();
  entries_.push_back(entry);
  return entry;
}

void Watcher::Poke() {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::all_of(entries_, &std::weak_ptr<Entry>::expired)) return;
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
  constexpr std::chrono::milliseconds kPollInterval{30};
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopped_ || !entries_.empty(); });
    changed_.wait_for(lock, kPollInterval, [&] { return stopped_ || poked_; });
    if (stopped_) return;
    poked_ = false;
    Entries entries;
    std::erase_if(entries_, [&](const std::weak_ptr<Entry>& weak) {
      if (auto entry = weak.lock()) entries.push_back(std::move(entry));
      return weak.expired();
    });
    lock.unlock();
    Poll(std::exchange(entries, {}));
    lock.lock();
  }
}

void Watcher::Poll(const Entries& entries) {
  bool lost = false;
  if (std::ranges::all_of(entries, [](const auto& entry) { return entry->session.empty(); })) {
    cursor_.reset();
  } else {
    // A failed read leaves the cursor, and so is tried again at the next poll.
    Result<Looked> looked =
        log_.Peek([&](const Snapshot& now) { return WakeForChanges(now, entries); });
    lost = !looked && log_.lost();
    if (looked) {
      cursor_ = std::move(looked->cursor);
      for (const auto& [entry, events] : looked->reached) {
        entry->from = std::max(entry->from, events);
        entry->caught_up = true;
      }
    }
  }
  const auto now = std::chrono::steady_clock::now();
  for (const std::shared_ptr<Entry>& entry : entries) {
    if (lost && !entry->session.empty()) entry->WakeForGood();
    if (entry->delay && now - entry->added >= *entry->delay) {
      entry->delay.reset();
      entry->wake();
    }
  }
}

Result<Watcher::Looked> Watcher::WakeForChanges(const Snapshot& snapshot,
                                                const Entries& entries) const {
  bool any_caught_up = false;
  for (const std::shared_ptr<Entry>& entry : entries) {
    if (entry->session.empty()) continue;
    any_caught_up = any_caught_up || entry->caught_up;
    // It is read below. Asking now lets a server vouch for it along with the cursor.
    if (!entry->caught_up) std::ignore = snapshot.Describe(entry->session);
  }
  Result<std::vector<SessionChange>> changes;
  if (cursor_ && any_caught_up) changes = snapshot.ChangesSince(*cursor_);
  if (!changes && changes.error().code != Code::kInvalidArguments)
    return tl::unexpected(changes.error());
  Looked looked;
  looked.cursor = TRY(snapshot.CursorHere());
  std::set<std::string_view> changed;
  bool all_due = !changes;  // The log has gone back, as after a restore.
  if (!changes) changes.emplace();
  for (const SessionChange& change : *changes) {
    changed.insert(change.session);
    all_due = all_due || change.type == record::StoreDeleted::kType;
  }
  std::map<std::string, std::vector<Entry*>> due;
  for (const std::shared_ptr<Entry>& entry : entries) {
    if (entry->session.empty()) continue;
    if (all_due || !entry->caught_up || changed.contains(entry->session)) {
      due[entry->session].push_back(entry.get());
    }
  }
  for (const auto& [session, interested] : due) {
    const std::int64_t events = TRY(WakeForSession(snapshot, interested));
    for (Entry* entry : interested) looked.reached.emplace_back(entry, events);
  }
  return looked;
}

Result<std::int64_t> Watcher::WakeForSession(const Snapshot& snapshot,
                                             const std::vector<Entry*>& entries) {
  const SessionView log(snapshot, entries.front()->session);
  const Result<Chain> chain = snapshot.Describe(log.id());
  if (!chain && chain.error().code == Code::kNotFound) {
    for (Entry* entry : entries) entry->WakeForGood();
    return 0;
  }
  TRY(chain);
  std::multimap<std::string_view, Entry*> by_call;
  std::set<std::string_view> types;
  std::int64_t from = chain->events;
  for (Entry* entry : entries) {
    if (entry->from >= chain->events) continue;
    if (entry->call_id.empty()) entry->wake();
    by_call.emplace(entry->call_id, entry);
    types.insert(entry->types.begin(), entry->types.end());
    from = std::min(from, entry->from);
  }
  for (const std::string_view type : types) {
    TRY(log.Scan({.type = type, .from = from}, [&](const Event& event) {
      const Record record = ReadRecord(event).value_or(Record());
      for (auto [it, end] = by_call.equal_range(CallIdOf(record)); it != end; ++it) {
        const Entry& entry = *it->second;
        if (event.seq >= entry.from && Contains(entry.types, type)) entry.wake();
      }
      return true;
    }));
  }
  return chain->events;
}

}  // namespace paddock
