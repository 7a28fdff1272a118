// The calls that are under way in one engine, and the bounds on them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "events/src/log/session_log.h"

namespace paddock {

struct Cancellation {
  Actor by;
  std::string reason;
};

using CallSelector = std::function<bool(const std::string& session, const std::string& call_id)>;

class Traffic {
 public:
  static constexpr std::size_t kMostCalls = 16384;
  static constexpr std::size_t kMostArgumentBytes = std::size_t{256} << 20U;

  // What the engine needs of a call. All return at once.
  class Call {
   public:
    virtual ~Call() = default;
    virtual void Cancel(const Cancellation& why) = 0;
    virtual void Drain() = 0;
    virtual void Close() = 0;
  };

  // The right to run something, given back when its last copy goes.
  using Slot = std::shared_ptr<void>;

  explicit Traffic(std::size_t slots) : free_slots_(slots) {}

  // Keeps `call` alive until it leaves. Fails with kLimitReached or kEngineClosed.
  [[nodiscard]] Status Enter(const std::shared_ptr<Call>& call, std::string session,
                             std::string call_id, std::size_t argument_bytes);
  void Leave(Call* call);

  // A free slot, or else null; `later` is then handed one in its turn, on any thread.
  Slot TakeSlot(std::function<void(Slot)> later);

  // Returns whether any call was meant.
  bool Cancel(const CallSelector& meant, const Cancellation& why);

  // Lets no more calls in, and waits up to `patience` for those that are to leave.
  void Drain(std::chrono::milliseconds patience);

  // Lets no more calls in, closes those that are, and waits until they have left.
  void Close();

 private:
  struct Entry {
    std::shared_ptr<Call> call;
    std::string session;
    std::string call_id;
    std::size_t argument_bytes = 0;
  };

  Slot MakeSlot();
  void ReturnSlot();

  std::mutex mutex_;
  std::condition_variable emptied_;
  std::map<Call*, Entry> calls_;
  std::size_t argument_bytes_ = 0;
  std::size_t free_slots_;
  std::deque<std::function<void(Slot)>> queue_;
  bool closed_ = false;
};

}  // namespace paddock
