#include <optional>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "events/src/base/fail.h"
#include "sandbox/src/network/networks.h"

namespace paddock {

std::vector<Check> CheckNetwork() {
  boost::asio::io_context io;
  const auto keep_running = boost::asio::make_work_guard(io);
  Networks networks(io, {});
  const auto check = [&](Network level, std::string_view working) {
    std::optional<Status> status;
    networks.Acquire({.network = level}, [&](const Result<Networks::Lease>& lease) {
      status = lease ? Status() : tl::unexpected(lease.error());
    });
    while (!status) io.run_one();
    Check result{Cat("network ", level), status->has_value(), std::string(working)};
    if (!result.ok) {
      const std::string& message = status->error().message;  // "Cause; way out".
      const size_t split = message.find("; ");
      result.detail = message.substr(0, split);
      if (split != std::string::npos) result.remedy = message.substr(split + 2);
    }
    return result;
  };

  const Check allowlist = check(Network::kAllowlist, "the proxy listens in a network namespace");
  // Under `off` a missing namespace is no error, so its cause is taken from the level above.
  const Check off{"network off", allowlist.ok,
                  allowlist.ok ? "each session has a private loopback"
                               : "sessions have no private loopback, for want of a namespace",
                  allowlist.remedy};
  return {off, allowlist, check(Network::kOutbound, "slirp4netns attaches to a network namespace")};
}

}  // namespace paddock
