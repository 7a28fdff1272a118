#include "engine/src/calls/in_flight.h"

#include <algorithm>
#include <vector>

namespace paddock {
namespace {

bool MustStop(const Interruption& interruption) {
  return interruption.cancelled || interruption.closing;
}

}  // namespace

InFlight::Ticket::~Ticket() {
  const std::scoped_lock lock(owner_.mutex_);
  if (entry_->second.wake) --owner_.calls_;
  room_.reset();  // While Close still waits for this.
  owner_.entries_.erase(entry_);
  owner_.left_.notify_all();
}

std::unique_ptr<InFlight::Ticket> InFlight::Ticket::ForRun(RunKind kind) const {
  const std::scoped_lock lock(owner_.mutex_);
  Entry run{.run = kind,
            .interruption = entry_->second.interruption,
            .ancestors = entry_->second.ancestors};
  if (MustStop(run.interruption)) run.stop.request_stop();
  return std::make_unique<Ticket>(owner_, owner_.entries_.emplace(entry_->first, std::move(run)));
}

void InFlight::Ticket::Disown() {
  const std::scoped_lock lock(owner_.mutex_);
  entry_->second.run.reset();
}

void InFlight::Ticket::SetAncestors(std::vector<std::string> ancestors) {
  const std::scoped_lock lock(owner_.mutex_);
  entry_->second.ancestors = std::move(ancestors);
}

Interruption InFlight::Ticket::interruption() const {
  const std::scoped_lock lock(owner_.mutex_);
  return entry_->second.interruption;
}

Result<std::unique_ptr<InFlight::Ticket>> InFlight::Admit(const std::string& tenant,
                                                          const std::string& session,
                                                          const std::string& call_id,
                                                          size_t argument_bytes, Task wake) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return Fail(Code::kEngineClosed, "the engine is closing; send the call to another");
  std::shared_ptr<void> room = room_.Take(tenant, argument_bytes);
  if (!room) {
    return Fail(Code::kLimitReached, "this engine holds at most ", kMostCalls,
                " calls of a tenant, with ", kMostArgumentBytes >> 20U,
                " MiB of arguments, and fewer when it is busy; send the call again later");
  }
  ++calls_;
  const auto entry = entries_.emplace(Key(session, call_id),
                                      Entry{.wake = std::move(wake), .ancestors = {tenant}});
  return std::make_unique<Ticket>(*this, entry, std::move(room));
}

bool InFlight::Holds(const std::string& session, const std::string& call_id, RunKind kind) const {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = entries_.equal_range({session, call_id});
  return std::any_of(first, last, [&](const auto& entry) { return entry.second.run == kind; });
}

bool InFlight::Cancel(const Selector& meant, const Cancellation& why) {
  return Interrupt(meant,
                   [&](Interruption& told) { told.cancelled = told.cancelled.value_or(why); });
}

void InFlight::Drain(std::chrono::milliseconds patience) {
  Interrupt(nullptr, [](Interruption& told) { told.draining = true; });
  std::unique_lock lock(mutex_);
  left_.wait_for(lock, patience, [&] {
    return calls_ == 0 && std::ranges::all_of(entries_, [](const auto& entry) {
             return entry.second.run == RunKind::kJob;
           });
  });
}

void InFlight::Close() {
  Interrupt(nullptr, [](Interruption& told) { told.closing = true; });
  std::unique_lock lock(mutex_);
  left_.wait(lock, [&] { return entries_.empty(); });
}

// Without `meant` it is for all, present and future.
bool InFlight::Interrupt(const Selector& meant, const std::function<void(Interruption&)>& change) {
  std::vector<Entry> told;
  std::unique_lock lock(mutex_);
  closed_ = closed_ || !meant;
  for (auto& [key, entry] : entries_) {
    if (meant && !meant(key.first, key.second, entry.ancestors)) continue;
    change(entry.interruption);
    told.push_back(entry);
  }
  lock.unlock();  // A stop runs the callbacks of a host's tool.
  for (const Entry& entry : told) {
    if (MustStop(entry.interruption)) entry.stop.request_stop();
    if (entry.wake) entry.wake();
  }
  return !told.empty();
}

}  // namespace paddock
