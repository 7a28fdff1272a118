// Holds a command's whole process tree to its memory, task and CPU limits, and to its groups'.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/diagnostics.h>
#include <paddock/result.h>
#include <paddock/sandbox.h>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace paddock {

// One call's cgroup, which only the command enters.
// Destroying it kills whatever is still inside and removes it, without blocking.
class Cgroup {
 public:
  Cgroup() = default;
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;
  virtual ~Cgroup() = default;

  // Up to three close-on-exec descriptors, which belong to this object. The process that will
  // become the command writes "0" to each while it has one thread, and does not exec if a write
  // fails. This works inside bwrap. The launcher stays outside, so that it is neither counted nor
  // killed for want of memory.
  virtual std::vector<int> Entries() const = 0;

  // To go in front of the call's whole argv, and mostly empty: see SystemdScope::wrapper.
  virtual std::vector<std::string> Wrapper() const = 0;

  // `on_out_of_memory` is called at most once, soon after the kernel has killed a process for
  // want of memory, and should end the rest of the tree.
  virtual void Watch(std::function<void()> on_out_of_memory) = 0;

  // Whether the kernel has killed a process for want of memory, which outranks an exit code, a
  // signal and a timeout.
  virtual bool OutOfMemory() = 0;
  // After that: the group whose limit it was. Empty if it was the call's own, or the machine's.
  virtual std::string ExhaustedGroup() const = 0;
};

// It and its cgroups are used only on the thread that runs `io`, or while none does. Destroy the
// cgroups first, then this, then `io`.
class Limiter {
 public:
  // Removes the cgroups that dead engines left beneath this process's own: now if a limit is set,
  // and otherwise before it makes its first.
  Limiter(boost::asio::io_context& io, const ResourceLimits& limits);
  // Waits briefly for the removal of cgroups whose processes are still dying.
  ~Limiter();

  // Null if no limit needs a cgroup. Fails with kSandboxUnavailable if one cannot be applied.
  // Each of `groups` has a cgroup, within that of the one before, for as long as a call's lies in
  // it. Blocks while systemd starts a scope, if one is needed and there is none yet.
  [[nodiscard]] Result<std::unique_ptr<Cgroup>> Make(const std::vector<LimitGroup>& groups = {});

  // What held the limits of the last cgroup that was made, in words.
  std::string_view mechanism() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Whether `limits` can be applied here. If they need no cgroup, whether a tenant's could be.
// Blocks; any thread.
Check CheckLimits(const ResourceLimits& limits);

// Fails with kSandboxUnavailable if a command in `group` could not run here. Blocks; any thread.
[[nodiscard]] Status CheckLimitGroup(const LimitGroup& group);

}  // namespace paddock
