#include <boost/asio/io_context.hpp>

#include "events/src/base/fail.h"
#include "sandbox/src/limits/hierarchy.h"
#include "sandbox/src/limits/limiter.h"

namespace paddock {
namespace {

// Names the mechanism that applied `limits` within `groups`.
Result<std::string> TryLimits(const ResourceLimits& limits, const std::vector<LimitGroup>& groups) {
  boost::asio::io_context io;
  Limiter limiter(io, limits);
  TRY(limiter.Make(groups));
  return std::string(limiter.mechanism());
}

}  // namespace

Status CheckLimitGroup(const LimitGroup& group) {
  if (NeededControllers(LimitsOf(group)).empty()) return {};
  TRY(TryLimits({}, {group}));
  return {};
}

Check CheckLimits(const ResourceLimits& limits) {
  const bool configured = !NeededControllers(limits).empty();
  const LimitGroup tenant{.name = "trial", .memory_mb = 64, .tasks = 16, .cpu_percent = 100};
  const auto mechanism = configured ? TryLimits(limits, {}) : TryLimits({}, {tenant});
  Check check{.name = "limits", .ok = mechanism.has_value()};
  if (mechanism) {
    check.detail = Cat(configured ? "held by " : "none is set; they would be held by ", *mechanism);
    return check;
  }
  const std::string& message = mechanism.error().message;  // "Cause; way out".
  const size_t split = message.find("; ");
  check.detail = message.substr(0, split);
  if (split != std::string::npos) check.remedy = message.substr(split + 2);
  return check;
}

}  // namespace paddock
