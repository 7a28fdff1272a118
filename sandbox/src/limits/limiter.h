// Holds a command's whole process tree to its memory, task and CPU limits, and to its groups'.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <paddock/diagnostics.h>
#include <paddock/result.h>
#include <paddock/sandbox.h>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace paddock {

// One call's cgroup. A call gets in through Entries or through Wrapper; the other one is empty.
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

  // To go in front of the call's whole argv. It execs the rest, with the same process id and
  // descriptors.
  virtual std::vector<std::string> Wrapper() const = 0;

  // Call when the launcher is ready and before the command begins, with the process that was
  // spawned. Fails with kSandboxUnavailable if the limits are not in force. Afterwards
  // `on_out_of_memory` is called at most once, soon after the kernel has killed a process for
  // want of memory, and should end the rest of the tree.
  [[nodiscard]] virtual Status Watch(pid_t spawned, std::function<void()> on_out_of_memory) = 0;

  // Whether the kernel has killed a process for want of memory, which outranks an exit code, a
  // signal and a timeout. Ask as soon as the command has ended, if possible while the launcher
  // still lives: systemd removes a scope once it is empty.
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
  // it.
  [[nodiscard]] Result<std::unique_ptr<Cgroup>> Make(const std::vector<LimitGroup>& groups = {});

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Whether `limits` can be applied here. Not ok only if that stops commands from running; with
// no limit set, it says what would be used. Blocks; any thread.
Check CheckLimits(const ResourceLimits& limits);

// Fails with kSandboxUnavailable if a command in `group` could not run here. Blocks; any thread.
[[nodiscard]] Status CheckLimitGroup(const LimitGroup& group);

}  // namespace paddock
