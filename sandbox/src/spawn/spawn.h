// Starts helper processes from a host that may be large, threaded, careless with close-on-exec
// and ignoring SIGCHLD. Linux only.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

#include "events/src/base/fd.h"

namespace paddock {

// An owned child process. Destroying it kills the process and waits for it.
class Child {
 public:
  Child() = default;
  Child(pid_t pid, Fd pidfd) : pid_(pid), pidfd_(std::move(pidfd)) {}
  Child(Child&&) noexcept = default;
  Child& operator=(Child&& other) noexcept;
  ~Child();

  // For reading /proc. Signals go through the pidfd.
  pid_t pid() const { return pid_; }
  // Becomes readable when the process ends. -1 once it is known to be gone.
  int pidfd() const { return pidfd_.get(); }
  void Kill() const;
  // Blocks until the end. Gives the exit code, or 128 plus the signal, unless the host reaped the
  // process first: so let a helper report success through a descriptor.
  std::optional<int> Wait();
  // For a process that is known to be ending: waits a moment, and says whether SIGSYS ended it or,
  // by the shell's convention, its child.
  bool DiedOfFilter() const;

 private:
  pid_t pid_ = -1;
  Fd pidfd_;
};

struct SpawnRequest {
  std::vector<std::string> argv;         // argv[0] is a path, perhaps "/proc/self/fd/N".
  std::vector<std::string> environment;  // "NAME=value". Nothing is inherited.
  std::vector<int> descriptors;          // descriptors[N] becomes N; -1 stands for /dev/null.
  // For a program that mounts or unmounts: it gets a copy of the host's mounts, from which nothing
  // propagates back. Needs CAP_SYS_ADMIN, and fails as HostFilter::Permits does.
  bool own_mounts = false;
};

// The child leads a new session, has default signal handling and only the listed descriptors, and
// outlives the calling thread. The host's memory is not copied. Fails with kSpawnFailed.
[[nodiscard]] Result<Child> Spawn(const SpawnRequest& request);

struct FdPair {
  Fd ours;
  Fd theirs;
};

// A blocking pipe that we read and a child writes.
[[nodiscard]] Result<FdPair> MakePipe();

// Connected sockets that keep message boundaries. Send with MSG_NOSIGNAL.
[[nodiscard]] Result<FdPair> MakeChannel();

enum class Sealed { kData, kProgram };

// An empty file in memory, for Seal. Fails with kSandboxUnavailable if the host forbids its kind.
[[nodiscard]] Result<Fd> MemoryFile(const char* name, Sealed kind);

// Fills such a file, after which nobody can change it.
[[nodiscard]] Status Seal(const Fd& file, std::string_view bytes);

// Both of the above.
[[nodiscard]] Result<Fd> SealedFile(const char* name, std::string_view bytes, Sealed kind);

}  // namespace paddock
