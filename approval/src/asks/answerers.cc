#include "approval/src/asks/answerers.h"

#include <atomic>
#include <exception>
#include <memory>

#include "events/src/base/strings.h"

namespace paddock {

// The turn of one answerer.
class Reply::Impl {
 public:
  Impl(std::shared_ptr<const Consultation> consultation, size_t index)
      : consultation_(std::move(consultation)), index_(index) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { Pass(); }

  static void Offer(const std::shared_ptr<const Consultation>& consultation, size_t index) {
    if (index == consultation->answerers.size()) {
      consultation->conclude(std::nullopt);
      return;
    }
    consultation->post([consultation, index] {
      const auto turn = std::make_shared<Impl>(consultation, index);
      try {
        consultation->answerers[index](Reply(turn));
      } catch (const std::exception& error) {
        turn->Give({.reason = Cat("an answerer failed: ", error.what())});
      } catch (...) {
        turn->Give({.reason = "an answerer failed"});
      }
    });
  }

  void Give(Answer answer) {
    if (!over_.exchange(true)) consultation_->conclude(std::move(answer));
  }

  void Pass() {
    if (!over_.exchange(true)) Offer(consultation_, index_ + 1);
  }

 private:
  const std::shared_ptr<const Consultation> consultation_;
  const size_t index_;
  std::atomic<bool> over_ = false;
};

void Reply::Allow(std::string by) const {
  if (impl_) impl_->Give({Outcome::kAllowedOnce, std::move(by)});
}

void Reply::AllowForSession(std::string by) const {
  if (impl_) impl_->Give({Outcome::kAllowedSession, std::move(by)});
}

void Reply::Reject(std::string by) const { Reject(std::move(by), {}); }

void Reply::Reject(std::string by, std::string reason) const {
  Answer answer{Outcome::kRejected, std::move(by)};
  if (!reason.empty()) answer.reason = std::move(reason);
  if (impl_) impl_->Give(std::move(answer));
}

void Reply::Pass() const {
  if (impl_) impl_->Pass();
}

void Consult(Consultation consultation) {
  Reply::Impl::Offer(std::make_shared<const Consultation>(std::move(consultation)), 0);
}

}  // namespace paddock
