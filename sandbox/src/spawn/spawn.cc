#include "sandbox/src/spawn/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>

#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/spawn/host_filter.h"

namespace paddock {
namespace {

constexpr unsigned kMemfdNoExec = 0x08;      // MFD_NOEXEC_SEAL, from Linux 6.3.
constexpr unsigned kMemfdExec = 0x10;        // MFD_EXEC, from Linux 6.3.
constexpr unsigned kSignalProcessGroup = 4;  // PIDFD_SIGNAL_PROCESS_GROUP, from Linux 6.9.

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Returns an error number, as posix_spawn does. No source may be below descriptors.size().
int SpawnWith(const SpawnRequest& request, const std::vector<int>& descriptors, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  int error = 0;
  int target = 0;
  for (const int source : descriptors) {
    if (error != 0) break;
    error = source < 0
                ? ::posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0)
                : ::posix_spawn_file_actions_adddup2(&actions, source, target);
    ++target;
  }
  if (error == 0) error = ::posix_spawn_file_actions_addclosefrom_np(&actions, target);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  if (error == 0) {
    error = ::posix_spawn(&pid, request.argv.front().c_str(), &actions, &attributes,
                          NullTerminated(request.argv).data(),
                          NullTerminated(request.environment).data());
  }
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error;
}

// A child has the mount namespace of the thread that spawns it, so one is made for the purpose.
int SpawnInOwnMounts(const SpawnRequest& request, const std::vector<int>& descriptors,
                     pid_t& pid) try {
  int error = 0;
  std::thread([&] {
    const bool apart = ::unshare(CLONE_NEWNS) == 0 &&
                       ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
    error = apart ? SpawnWith(request, descriptors, pid) : errno;
  }).join();
  return error;
} catch (const std::system_error& no_thread) {
  return no_thread.code().value();
}

// Takes hold of a child by a pidfd. A host that reaps children may have freed its number already.
Result<Child> Adopt(pid_t pid) {
  Fd pidfd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  const int error = errno;
  siginfo_t info{};
  if (::waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return Child();
  if (pidfd) return Child(pid, std::move(pidfd));
  ::kill(pid, SIGKILL);
  ::waitpid(pid, nullptr, 0);
  return Fail(Code::kSpawnFailed, "cannot watch a child process: ", ErrnoText(error));
}

}  // namespace

Child& Child::operator=(Child&& other) noexcept {
  const Child previous(std::exchange(pid_, other.pid_),
                       std::exchange(pidfd_, std::move(other.pidfd_)));
  return *this;
}

Child::~Child() {
  Kill();
  Wait();
}

void Child::Kill() const {
  const auto send = [&](unsigned flags) {
    return pidfd_ && ::syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGKILL, nullptr, flags) == 0;
  };
  // The group goes too: a child that bwrap has just forked would wait for its parent for ever.
  // On an older kernel, a leader that could be signalled still holds the group's number.
  if (!send(kSignalProcessGroup) && send(0)) ::kill(-pid_, SIGKILL);
}

std::optional<int> Child::Wait() {
  const Fd pidfd = std::move(pidfd_);
  if (!pidfd) return std::nullopt;
  pollfd ended{.fd = pidfd.get(), .events = POLLIN};
  TEMP_FAILURE_RETRY(::poll(&ended, 1, -1));
  siginfo_t info{};
  if (TEMP_FAILURE_RETRY(::waitid(P_PIDFD, pidfd.get(), &info, WEXITED)) != 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

bool Child::DiedOfFilter() const {
  constexpr int kMomentMs = 200;
  if (!pidfd_) return false;
  pollfd ended{.fd = pidfd_.get(), .events = POLLIN};
  TEMP_FAILURE_RETRY(::poll(&ended, 1, kMomentMs));
  siginfo_t info{};
  return ::waitid(P_PIDFD, pidfd_.get(), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         info.si_status == (info.si_code == CLD_EXITED ? 128 + SIGSYS : SIGSYS);
}

Result<Child> Spawn(const SpawnRequest& request) {
  if (request.own_mounts) TRY(HostFilter::Detect().Permits(launcher::kForMounts));
  // A source among the targets would be overwritten before its turn, so it is moved above them.
  std::vector<int> descriptors = request.descriptors;
  const int count = static_cast<int>(descriptors.size());
  std::vector<Fd> moved;
  for (int& source : descriptors) {
    if (source < 0 || source >= count) continue;
    source = moved.emplace_back(::fcntl(source, F_DUPFD_CLOEXEC, count)).get();
    if (source < 0) return FailErrno(Code::kSpawnFailed, "cannot pass a descriptor to a child");
  }
  pid_t pid = 0;
  const auto spawn = request.own_mounts ? SpawnInOwnMounts : SpawnWith;
  if (const int error = spawn(request, descriptors, pid); error != 0) {
    return Fail(Code::kSpawnFailed, "cannot run ", request.argv.front(), ": ", ErrnoText(error));
  }
  return Adopt(pid);
}

Result<FdPair> MakePipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    return FailErrno(Code::kSpawnFailed, "cannot make a pipe");
  }
  return FdPair{Fd(ends[0]), Fd(ends[1])};
}

Result<FdPair> MakeChannel() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return FailErrno(Code::kSpawnFailed, "cannot make a socket pair");
  }
  return FdPair{Fd(ends[0]), Fd(ends[1])};
}

Result<Fd> MemoryFile(const char* name, Sealed kind) {
  constexpr unsigned kFlags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
  // Under vm.memfd_noexec=2 some kernels refuse a file that does not say which kind it is.
  Fd file(::memfd_create(name, kFlags | (kind == Sealed::kProgram ? kMemfdExec : kMemfdNoExec)));
  if (!file && errno == EINVAL) file.Reset(::memfd_create(name, kFlags));
  if (file) return file;
  return FailErrno(errno == EACCES ? Code::kSandboxUnavailable : Code::kSpawnFailed,
                   "cannot make the memory file ", name);
}

Status Seal(const Fd& file, std::string_view bytes) {
  constexpr int kSeals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
  if (!WriteAll(file.get(), bytes) || ::fcntl(file.get(), F_ADD_SEALS, kSeals) != 0 ||
      ::lseek(file.get(), 0, SEEK_SET) != 0) {
    return FailErrno(Code::kSpawnFailed, "cannot fill a memory file");
  }
  return {};
}

Result<Fd> SealedFile(const char* name, std::string_view bytes, Sealed kind) {
  Fd file = TRY(MemoryFile(name, kind));
  TRY(Seal(file, bytes));
  return file;
}

}  // namespace paddock
