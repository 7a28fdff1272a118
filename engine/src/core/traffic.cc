#include "engine/src/core/traffic.h"

#include "events/src/base/fail.h"

namespace paddock {

Status Traffic::Enter(const std::shared_ptr<Call>& call, std::string session, std::string call_id,
                      size_t argument_bytes) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return Fail(Code::kEngineClosed, "the engine is closing; send the call to another");
  if (calls_.size() == kMostCalls || argument_bytes_ + argument_bytes > kMostArgumentBytes) {
    return Fail(Code::kLimitReached, "this engine holds at most ", kMostCalls, " calls, with ",
                kMostArgumentBytes >> 20U, " MiB of arguments; send the call again later");
  }
  argument_bytes_ += argument_bytes;
  calls_[call.get()] = {call, std::move(session), std::move(call_id), argument_bytes};
  return {};
}

void Traffic::Leave(Call* call) {
  decltype(calls_)::node_type left;  // Destroyed outside the lock.
  const std::scoped_lock lock(mutex_);
  left = calls_.extract(call);
  if (left) argument_bytes_ -= left.mapped().argument_bytes;
  if (calls_.empty()) emptied_.notify_all();
}

Traffic::Slot Traffic::MakeSlot() {
  return {this, [](Traffic* traffic) { traffic->ReturnSlot(); }};
}

Traffic::Slot Traffic::TakeSlot(std::function<void(Slot)> later) {
  const std::scoped_lock lock(mutex_);
  if (free_slots_ == 0) {
    queue_.push_back(std::move(later));
    return nullptr;
  }
  --free_slots_;
  return MakeSlot();
}

void Traffic::ReturnSlot() {
  std::unique_lock lock(mutex_);
  if (queue_.empty() || closed_) {
    ++free_slots_;
    return;
  }
  const std::function<void(Slot)> next = std::move(queue_.front());
  queue_.pop_front();
  lock.unlock();
  next(MakeSlot());
}

bool Traffic::Cancel(const CallSelector& meant, const Cancellation& why) {
  const std::scoped_lock lock(mutex_);
  bool any = false;
  for (const auto& [call, entry] : calls_) {
    if (!meant(entry.session, entry.call_id)) continue;
    call->Cancel(why);
    any = true;
  }
  return any;
}

void Traffic::Drain(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  closed_ = true;
  for (const auto& [call, entry] : calls_) call->Drain();
  emptied_.wait_for(lock, patience, [&] { return calls_.empty(); });
}

void Traffic::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  for (const auto& [call, entry] : calls_) call->Close();
  emptied_.wait(lock, [&] { return calls_.empty(); });
}

}  // namespace paddock
