#include "events/src/log/lease.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <ctime>
#include <functional>
#include <utility>

#include "events/src/base/fail.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

// The clock and the timer must agree, so both bypass libc, where libfaketime would shift either.
BootTime BootNow() {
  timespec now{};
  ::syscall(SYS_clock_gettime, CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + BootTime(now.tv_nsec);
}

Result<std::shared_ptr<Lease>> Lease::Begin(std::string name, std::chrono::milliseconds length,
                                            BootTime asked) {
  Fd timer(::timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK));
  if (!timer) return FailErrno(Code::kStorage, "cannot make a timer for the lease");
  auto lease = std::make_shared<Lease>(std::move(name), length, std::move(timer));
  lease->SetDeadline(asked + lease->usable_);
  lease->thread_ = StartThread(std::bind_front(&Lease::AwaitEnd, lease.get()));
  return lease;
}

Lease::Lease(std::string name, std::chrono::milliseconds length, Fd timer)
    : name_(std::move(name)), usable_(length - length / 5), timer_(std::move(timer)) {}

Lease::~Lease() {
  End();
  if (thread_.joinable()) thread_.join();
}

bool Lease::Renew(BootTime asked) {
  const std::scoped_lock lock(mutex_);
  if (BootNow() >= deadline_) return false;
  SetDeadline(std::max(deadline_, asked + usable_));
  return true;
}

void Lease::End() {
  const std::scoped_lock lock(mutex_);
  SetDeadline(BootTime(1));  // Zero would disarm the timer.
}

bool Lease::live() const {
  const std::scoped_lock lock(mutex_);
  return BootNow() < deadline_;
}

void Lease::AwaitEnd() {
  for (pollfd due{timer(), POLLIN}; live();) ::poll(&due, 1, -1);
  ended_.request_stop();
}

void Lease::SetDeadline(BootTime deadline) {
  deadline_ = deadline;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline);
  const itimerspec once{.it_value = {seconds.count(), (deadline - seconds).count()}};
  ::syscall(SYS_timerfd_settime, timer_.get(), TFD_TIMER_ABSTIME, &once, nullptr);
}

}  // namespace paddock
