#include "sandbox/launcher/filter.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstddef>
#include <map>
#include <span>

#include "sandbox/launcher/privileges.h"
#include "sandbox/launcher/syscalls.h"
#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// Instructions that either return or run off their end, into whatever is appended.
using BpfProgram = std::vector<sock_filter>;

constexpr unsigned kWaitKillable = 1 << 5;  // SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, Linux 5.19.
constexpr uint32_t kLongestDnsQuery = 300;

// These fail as on a kernel without them, for which programs have fallbacks.
constexpr auto kMissingCalls = std::to_array<Numbers>({
    {SYS_io_uring_setup, 425},  // Its operations pass no filter.
    {SYS_add_key, 286},         // The user's keyrings are shared with the host.
    {SYS_request_key, 287},
    {SYS_keyctl, 288},
    {kAbsent, 16},  // lchown, fchown and chown with 16-bit ids.
    {kAbsent, 95},
    {kAbsent, 182},
});

// These change a file through a descriptor that was opened only for reading.
constexpr auto kStructuralIoctls = std::to_array<uint32_t>({
    FS_IOC_SETVERSION, FS_IOC32_SETVERSION, 0x40086604, 0x40046604,
    0x00006609,                                      // ext4: set the version; migrate.
    0x40806685, 0x800c6613,                          // Enable fs-verity; set an encryption policy.
    0x50009401, 0x50009417, 0x5000940e, 0x50009418,  // Btrfs: make a snapshot or a subvolume,
    0x5000940f, 0x5000943f, 0x4008941a,              // destroy one, or set its flags.
    0x40047211,                                      // FAT: set attributes.
});

BpfProgram operator+(BpfProgram first, const BpfProgram& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

BpfProgram Return(uint32_t action) { return {BPF_STMT(BPF_RET | BPF_K, action)}; }
BpfProgram Allow() { return Return(SECCOMP_RET_ALLOW); }
// Where no listener can be had, the call fails with `error` instead, or else goes ahead.
BpfProgram Notify(int error = 0) { return Return(SECCOMP_RET_USER_NOTIF | error); }
BpfProgram Refuse(int error) { return Return(SECCOMP_RET_ERRNO | error); }
BpfProgram Feign() { return Refuse(0); }

BpfProgram Load(size_t offset) {
  return {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset))};
}
BpfProgram LoadArgument(int index, int half = 0) {
  return Load(offsetof(seccomp_data, args) + sizeof(uint64_t) * index + sizeof(uint32_t) * half);
}

// Runs `then` if the test of the loaded word against `operand` comes out as `outcome`.
BpfProgram Branch(uint16_t test, uint32_t operand, bool outcome, const BpfProgram& then) {
  const auto opcode = static_cast<uint16_t>(BPF_JMP | test | BPF_K);
  const auto jump = [&](size_t into, size_t past) {
    return sock_filter{opcode, static_cast<uint8_t>(outcome ? into : past),
                       static_cast<uint8_t>(outcome ? past : into), operand};
  };
  if (then.size() <= UINT8_MAX) return BpfProgram{jump(0, then.size())} + then;
  return BpfProgram{jump(1, 0), BPF_STMT(BPF_JMP | BPF_JA, static_cast<uint32_t>(then.size()))} +
         then;
}
BpfProgram If(uint16_t test, uint32_t operand, const BpfProgram& then) {
  return Branch(test, operand, true, then);
}
BpfProgram Unless(uint16_t test, uint32_t operand, const BpfProgram& then) {
  return Branch(test, operand, false, then);
}
BpfProgram IfAny(std::span<const uint32_t> values, const BpfProgram& then) {
  BpfProgram program;
  for (const uint32_t value : values) program = std::move(program) + If(BPF_JEQ, value, then);
  return program;
}
BpfProgram IfPointer(int index, const BpfProgram& then) {
  return LoadArgument(index) + Unless(BPF_JEQ, 0, then) + LoadArgument(index, 1) +
         Unless(BPF_JEQ, 0, then);
}

BpfProgram ForSocket(const Plan& plan) {
  // Other families, such as AF_VSOCK, take no notice of network namespaces.
  BpfProgram program =
      LoadArgument(0) + IfAny(std::array<uint32_t, 2>{AF_UNIX, AF_NETLINK}, Allow());
  constexpr std::array<uint32_t, 2> kInternet{AF_INET, AF_INET6};
  if (plan.reach != Reach::kNothing) {
    program = program + IfAny(kInternet, plan.reach == Reach::kBrokered ? Notify(EACCES) : Allow());
  } else if (plan.listen && plan.witness) {
    program = program + If(BPF_JEQ, AF_INET, Notify(EACCES));
  }
  return program + IfAny(kInternet, Refuse(EACCES)) + Refuse(EAFNOSUPPORT);
}

// SO_REUSEPORT would share another program's port, and Fast Open would put off a connection that
// the Broker has checked. A resolver gives up without the last two, which mean nothing here.
BpfProgram ForBrokeredOption() {
  const auto on = [](uint32_t level, uint32_t option, const BpfProgram& then) {
    return LoadArgument(1) + If(BPF_JEQ, level, LoadArgument(2) + If(BPF_JEQ, option, then));
  };
  return on(SOL_SOCKET, SO_REUSEPORT, Refuse(ENOPROTOOPT)) +
         on(IPPROTO_TCP, TCP_FASTOPEN_CONNECT, Refuse(ENOPROTOOPT)) +
         on(IPPROTO_IP, IP_RECVERR, Feign()) + on(IPPROTO_IPV6, IPV6_RECVERR, Feign());
}

// Such a send connects, and Landlock does not see it.
BpfProgram RefuseFastOpen(int flags) {
  return LoadArgument(flags) + If(BPF_JSET, MSG_FASTOPEN, Refuse(EOPNOTSUPP));
}

BpfProgram ForIoctl(const Plan& plan) {
  BpfProgram program = LoadArgument(1) +
                       IfAny(std::array<uint32_t, 2>{TIOCSTI, TIOCLINUX}, Refuse(EPERM)) +
                       IfAny(kAttributeIoctls, Notify());
  if (plan.barrier == Barrier::kLandlock) {
    program =
        program + If(BPF_JEQ, TIOCGPTPEER, Notify()) + IfAny(kStructuralIoctls, Refuse(EACCES));
  }
  return program + Allow();
}

// Unpacking or copying a file ends with its times, owner and mode being set through the descriptor
// that it was written by, whose opening the witness has seen. Trapping those would more than
// double its work, so where the mounts refuse them anyway only the unusual ones are looked at.
BpfProgram ForMetadataUnderMounts(const Syscall& call) {
  using enum Syscall::Kind;
  constexpr uint32_t kPlainMode = 0644;
  if (call.kind == kUtimens) {
    return IfPointer(call.file.path, Notify()) + IfPointer(call.value, Allow()) + Notify();
  }
  if (call.file.path != kAbsent) return Notify();
  if (call.kind == kChmod) {
    return LoadArgument(call.value) + If(BPF_JSET, ALLPERMS & ~kPlainMode, Notify()) + Allow();
  }
  if (call.kind != kChown) return Notify();
  return LoadArgument(call.value) + Unless(BPF_JEQ, ::geteuid(), Notify()) +
         LoadArgument(call.value + 1) + Unless(BPF_JEQ, ::getegid(), Notify()) + Allow();
}

// Empty if the call is of no interest.
BpfProgram ForWatched(const Syscall& call, const Plan& plan) {
  if (call.kind == Syscall::Kind::kIoctl) return ForIoctl(plan);
  if (call.kind == Syscall::Kind::kSocket) return {};  // See ForSocket.
  if (plan.reach == Reach::kBrokered && call.IsBrokered()) return Notify();
  if (call.kind == Syscall::Kind::kListen) return {};
  const bool closed = plan.reach == Reach::kLoopback || plan.reach == Reach::kBrokered;
  const bool decided =
      plan.barrier == Barrier::kLandlock && (call.ChangesMetadata() || call.Opens());
  const bool witnessed = plan.witness && (!call.UsesNetwork() || closed);
  if (!plan.listen || !(decided || witnessed)) return {};
  if (call.ChangesMetadata() && !decided) return ForMetadataUnderMounts(call);
  if (call.kind == Syscall::Kind::kOpen) {
    return LoadArgument(call.value) +
           If(BPF_JSET, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, Notify()) + Allow();
  }
  if (call.kind == Syscall::Kind::kSend) {
    // A send with an address, or one that could be a resolver's query.
    return IfPointer(4, Notify()) + LoadArgument(3) + Unless(BPF_JEQ, MSG_NOSIGNAL, Allow()) +
           LoadArgument(2) + If(BPF_JGT, kLongestDnsQuery, Allow()) + Notify();
  }
  return Notify();
}

using Cases = std::vector<std::pair<int, BpfProgram>>;

// A binary search on the loaded number: the kernel runs the filter for every known call to fill
// its cache, so a linear one would slow each start.
BpfProgram Search(std::span<const Cases::value_type> cases) {
  if (cases.size() > 3) {
    const size_t half = cases.size() / 2;
    return Unless(BPF_JGE, cases[half].first, Search(cases.first(half))) +
           Search(cases.subspan(half));
  }
  BpfProgram program;
  for (const auto& [number, then] : cases) {
    program = std::move(program) + If(BPF_JEQ, number, then + Allow());
  }
  return std::move(program) + Allow();
}

BpfProgram ForTable(int Numbers::* table, const Plan& plan) {
  std::map<int, BpfProgram> cases;
  const auto add = [&](const Numbers& numbers, const BpfProgram& then) {
    if (numbers.*table == kAbsent || then.empty()) return;
    BpfProgram& program = cases[numbers.*table];
    program = std::move(program) + then;
  };
  for (const Numbers& numbers : kMissingCalls) add(numbers, Refuse(ENOSYS));
  if (plan.reach != Reach::kHost) {
    add({SYS_socket, 359}, ForSocket(plan));
    add({kAbsent, 102}, Refuse(ENOSYS));  // socketcall keeps its arguments out of sight.
  }
  if (plan.reach == Reach::kBrokered) {
    add({SYS_setsockopt, 366}, ForBrokeredOption());
    add({SYS_sendto, 369}, RefuseFastOpen(3));
    add({SYS_sendmsg, 370}, RefuseFastOpen(2));
    add({SYS_sendmmsg, 345}, RefuseFastOpen(3));
  }
  if (plan.barrier != Barrier::kOther) {
    for (const Syscall& call : kSyscalls) add(call.numbers, ForWatched(call, plan));
    // Lowering another process's limits is a way to blind or kill it.
    add({SYS_prlimit64, 340},
        LoadArgument(0) + If(BPF_JEQ, 0, Allow()) + IfPointer(2, Refuse(EPERM)) + Allow());
  }
  if (plan.listen && !MayTraceAnything()) {
    // The listener could not read the calls of a process that is not dumpable.
    add({SYS_prctl, 172}, LoadArgument(0) + If(BPF_JEQ, PR_SET_DUMPABLE, Feign()) + Allow());
  }
  return Load(offsetof(seccomp_data, nr)) + If(BPF_JGT, kNewestSyscall, Refuse(ENOSYS)) +
         Search(Cases(cases.begin(), cases.end()));
}

int Attach(BpfProgram& program, unsigned flags) {
  const sock_fprog whole{static_cast<uint16_t>(program.size()), program.data()};
  return static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                    flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &whole));
}

}  // namespace

Filter::Filter(const Plan& plan) : listens_(plan.listen) {
  if (plan.barrier == Barrier::kOther && plan.reach != Reach::kNothing) return;
  program_ = Load(offsetof(seccomp_data, arch)) +
             If(BPF_JEQ, kNativeArch, ForTable(&Numbers::native, plan)) +
             If(BPF_JEQ, AUDIT_ARCH_I386, ForTable(&Numbers::i386, plan)) + Refuse(ENOSYS);
}

int Filter::Install() {
  if (program_.empty()) return -1;
  Require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "cannot set no_new_privs");
  if (listens_) {
    // The flag keeps signals from failing a trapped call with EINTR once the listener has it.
    for (const unsigned flags : {kWaitKillable, 0U}) {
      const int listener = Attach(program_, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags);
      if (listener >= 0) return listener;
      // A want of memory or descriptors must not pass for a kernel without listeners.
      Require(errno == EINVAL || errno == EBUSY || errno == EPERM, "cannot install a listener");
    }
  }
  for (sock_filter& step : program_) {
    const uint32_t error = step.k & SECCOMP_RET_DATA;
    if (step.code == (BPF_RET | BPF_K) && step.k == (SECCOMP_RET_USER_NOTIF | error)) {
      step.k = error == 0 ? SECCOMP_RET_ALLOW : SECCOMP_RET_ERRNO | error;
    }
  }
  Require(Attach(program_, 0) == 0, "cannot install a seccomp filter");
  return -1;
}

}  // namespace paddock::launcher
