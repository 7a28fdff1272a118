#include <boost/asio/io_context.hpp>

#include "events/src/base/fail.h"
#include "sandbox/src/limits/hierarchy.h"
#include "sandbox/src/limits/limiter.h"

namespace paddock {
namespace {

// Names the mechanism that applied `limits`.
Result<std::string> TryLimits(const ResourceLimits& limits) {
  boost::asio::io_context io;
  Limiter limiter(io, limits);
  TRY(limiter.Make());
  return std::string(limiter.mechanism());
}

}  // namespace

Status CheckLimitGroup(const LimitGroup& group) {
  if (NeededControllers(LimitsOf(group)).empty()) return {};
  boost::asio::io_context io;
  Limiter limiter(io, {});
  TRY(limiter.Make({group}));
  return {};
}

Check CheckLimits(const ResourceLimits& limits) {
  const bool configured = !NeededControllers(limits).empty();
  const auto mechanism = TryLimits(
      configured ? limits : ResourceLimits{.memory_mb = 64, .tasks = 16, .cpu_percent = 100});
  Check check{.name = "limits", .ok = mechanism || !configured};
  if (mechanism) {
    check.detail = Cat(configured ? "held by " : "none is set; they would be held by ", *mechanism);
    return check;
  }
  const std::string& message = mechanism.error().message;  // "Cause; way out".
  const size_t split = message.find("; ");
  check.detail = Cat(configured ? "" : "none is set, and ", message.substr(0, split));
  if (configured && split != std::string::npos) check.remedy = message.substr(split + 2);
  return check;
}

}  // namespace paddock
