#include <unistd.h>

#include <boost/asio/io_context.hpp>

#include "events/src/base/fail.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/limits/limiter.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {
namespace {

// A scope exists only around a process, so this starts one that says when it is inside.
Status TryScope(Cgroup& scope) {
  FdPair channel = TRY(MakeChannel());
  const int theirs = channel.theirs.get();
  SpawnRequest request{.argv = scope.Wrapper(), .descriptors = {theirs, theirs, theirs}};
  request.argv.insert(request.argv.end(), {"/bin/sh", "-c", "echo; read -r line"});
  const Child child = TRY(Spawn(request));
  channel.theirs.Reset();
  std::string said(512, '\0');
  said.resize(std::max<ssize_t>(::read(channel.ours.get(), said.data(), said.size()), 0));
  if (said != "\n") return Fail(Code::kSandboxUnavailable, "systemd-run failed: ", Trim(said));
  return scope.Watch(child.pid(), [] {});
}

// Names the mechanism that applied `limits`.
Result<std::string> TryLimits(const ResourceLimits& limits) {
  boost::asio::io_context io;
  Limiter limiter(io, limits);
  const auto cgroup = TRY(limiter.Make());
  if (!cgroup->Wrapper().empty()) {
    TRY(TryScope(*cgroup));
    return "systemd scopes";
  }
  const auto own = TRY(CgroupsOf("self", NeededControllers(limits)));
  return own.front().version == CgroupVersion::kV1 ? "cgroup v1" : "cgroup v2";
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
