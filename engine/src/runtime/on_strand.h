#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "events/src/base/fail.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

// The base of an object that goes on in steps, all on one strand, and holds no thread between them.
// It keeps itself alive from Live to Leave, and outside that time its steps are dropped.
template <typename Self>
class OnStrand : public std::enable_shared_from_this<Self> {
 public:
  OnStrand(const OnStrand&) = delete;  // NOLINT(bugprone-crtp-constructor-accessibility)
  OnStrand& operator=(const OnStrand&) = delete;
  virtual ~OnStrand() = default;

 protected:
  void Live() { self_ = this->shared_from_this(); }
  void Leave() { self_.reset(); }
  bool alive() const { return self_ != nullptr; }
  const Executor& strand() const { return strand_; }

  // A callback for any thread and any time, which goes on with `step`.
  template <typename... Values>
  std::function<void(Values...)> Resume(void (Self::*step)(Values...)) {
    return [weak = this->weak_from_this(), strand = strand_, step](Values... values) {
      strand([weak, step, ... values = std::forward<Values>(values)]() mutable {
        const std::shared_ptr<Self> self = weak.lock();
        if (self) self->RunStep(step, std::move(values)...);
      });
    };
  }

  // The same here and now.
  template <typename Method, typename... Values>
  void RunStep(Method step, Values&&... values) {
    if (!alive()) return;
    try {
      std::invoke(step, static_cast<Self&>(*this), std::forward<Values>(values)...);
    } catch (const std::exception& error) {
      GiveUp({Code::kIoError, Cat("the call was given up: ", error.what())});
    }
  }

  // Ends it early, as after a step that threw.
  virtual void GiveUp(const Error& error) = 0;

 private:
  friend Self;
  explicit OnStrand(Executor strand) : strand_(std::move(strand)) {}

  const Executor strand_;
  std::shared_ptr<Self> self_;
};

}  // namespace paddock
