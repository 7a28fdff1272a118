#include "sandbox/src/network/namespace.h"

#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "events/src/base/fail.h"

// glibc's other name for clone. ThreadSanitizer takes a call by the usual one for a fork.
extern "C" int GlibcClone(int (*run)(void*), void* stack, int flags, void* argument,
                          ...) __asm__("__clone");

namespace paddock {
namespace {

// A threaded process cannot enter a user namespace, so a child does. It shares this process's
// memory and descriptors, so nothing is copied or passed back, and it ends without a SIGCHLD.
// `step` may only make system calls. It returns whether they worked; this returns 0 or an errno.
template <typename Step>
int RunInSharingChild(int namespaces, const Step& step) {
  struct Attempt {
    const Step& step;
    int error = EINTR;  // Stays if the child is killed.
  } attempt{step};
  const auto run = [](void* argument) {
    auto& mine = *static_cast<Attempt*>(argument);
    mine.error = mine.step() ? 0 : errno;
    return 0;
  };
  alignas(16) std::array<char, 65536> stack;
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);  // The host's handlers must not run in the child.
  const int child = GlibcClone(run, stack.data() + stack.size(),
                               CLONE_VM | CLONE_VFORK | CLONE_FILES | namespaces, &attempt);
  if (child < 0) attempt.error = errno;
  if (child > 0) ::waitpid(child, nullptr, __WALL);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return attempt.error;
}

bool WriteProcFile(const char* path, std::string_view text) {
  const Fd file(::open(path, O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), text.data(), text.size()) >= 0;
}

bool PinNamespace(const char* path, Fd& pin) {
  pin.Reset(::open(path, O_RDONLY | O_CLOEXEC));
  return static_cast<bool>(pin);
}

bool RaiseLoopback() {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP;
  if (!socket || ::ioctl(socket.get(), SIOCSIFFLAGS, &request) != 0) return false;
  // Commands lose the capability to bind low ports, which guards nothing in here. Optional, since
  // containers mount this read-only.
  WriteProcFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  return true;
}

std::string_view NamespaceRemedy(bool root) {
  if (root)
    return "give the engine CAP_SYS_ADMIN and CAP_NET_ADMIN, or run it as an ordinary user who may "
           "make user namespaces";
  return "allow this program user namespaces (see the sysctls user.max_user_namespaces and "
         "kernel.apparmor_restrict_unprivileged_userns, or the container's seccomp profile)";
}

}  // namespace

Result<NetNamespace> NetNamespace::Make() {
  const bool root = ::geteuid() == 0;
  const std::string users = Cat(::geteuid(), ' ', ::geteuid(), " 1");
  const std::string groups = Cat(::getegid(), ' ', ::getegid(), " 1");
  NetNamespace made;
  const auto keep_ids = [&] {
    return WriteProcFile("/proc/self/setgroups", "deny") &&
           WriteProcFile("/proc/self/uid_map", users) &&
           WriteProcFile("/proc/self/gid_map", groups) &&
           PinNamespace("/proc/self/ns/user", made.user_);
  };
  const int error = RunInSharingChild(CLONE_NEWNET | (root ? 0 : CLONE_NEWUSER), [&] {
    return (root || keep_ids()) && RaiseLoopback() && PinNamespace("/proc/self/ns/net", made.net_);
  });
  if (error == 0) return made;
  const bool forbidden = Contains(std::array{EPERM, EACCES, EINVAL, ENOSYS}, error);
  return Fail(forbidden ? Code::kSandboxUnavailable : Code::kLimitReached,
              "cannot make a network namespace: ",
              error == ENOSPC ? "the kernel's limit on namespaces is reached" : ErrnoText(error),
              "; ", NamespaceRemedy(root));
}

Result<Fd> NetNamespace::Socket(int family, int type) const {
  Fd socket;
  const int error = RunInSharingChild(0, [&] {
    if (user_ && ::setns(user_.get(), CLONE_NEWUSER) != 0) return false;
    if (::setns(net_.get(), CLONE_NEWNET) != 0) return false;
    socket.Reset(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    return static_cast<bool>(socket);
  });
  if (error == 0) return socket;
  return Fail(Code::kIoError, "cannot make a socket in the network namespace: ", ErrnoText(error));
}

// A socket that is bound to an interface passes over the loopback's own route, and would take the
// default one.
Status NetNamespace::ConfineLoopback() const {
  const auto set = [](sockaddr& field, std::uint32_t address) {
    const sockaddr_in value{.sin_family = AF_INET, .sin_addr = {htonl(address)}};
    std::memcpy(&field, &value, sizeof value);
  };
  rtentry route{.rt_flags = RTF_UP | RTF_REJECT};
  set(route.rt_dst, 0x7f000000);
  set(route.rt_genmask, 0xff000000);
  const Fd socket = TRY(Socket(AF_INET, SOCK_DGRAM));
  if (::ioctl(socket.get(), SIOCADDRT, &route) != 0 && errno != EEXIST) {
    return FailErrno(Code::kIoError, "cannot add a route in the network namespace");
  }
  return {};
}

}  // namespace paddock
