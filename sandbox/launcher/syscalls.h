// The system calls that the listener sees, and where their arguments are.
#pragma once

#include <linux/audit.h>
#include <linux/fs.h>
#include <sys/syscall.h>

#include <array>
#include <cstdint>

namespace paddock::launcher {

#if defined(__x86_64__)
inline constexpr std::uint32_t kNativeArch = AUDIT_ARCH_X86_64;
#define PADDOCK_X86_ONLY(name) SYS_##name
#elif defined(__aarch64__)
inline constexpr std::uint32_t kNativeArch = AUDIT_ARCH_AARCH64;
#define PADDOCK_X86_ONLY(name) kAbsent
#else
#error "The launcher knows the system calls of x86-64 and AArch64 only."
#endif

// file_setattr. A later call is refused, since nobody here knows what it can change.
inline constexpr int kNewestSyscall = 469;
inline constexpr int kAbsent = -1;

// One call in the native table and in the i386 one.
struct Numbers {
  int native = kAbsent;
  int i386 = kAbsent;
};

// The positions of the arguments that name a file. With no path, the descriptor is the file.
struct Operand {
  int descriptor = kAbsent;
  int path = kAbsent;
};

struct Syscall {
  enum class Kind {
    kOpen,
    kCreat,
    kOpenHow,
    kMake,
    kMkdir,
    kLink,
    kUnlink,
    kRmdir,
    kRename,
    kTruncate,
    kBind,
    kListen,
    kSocket,
    kConnect,
    kSend,
    kSendMany,
    // From here on, what Landlock does not govern.
    kChmod,
    kChown,
    kUtime,
    kUtimes,
    kUtimens,
    kUtimens64,
    kSetXattr,
    kSetXattrAt,
    kRemoveXattr,
    kFileSetAttr,
    kIoctl,
  };

  Numbers numbers;
  Kind kind = Kind::kOpen;
  Operand file;
  int value = kAbsent;  // The first argument that says what to do to the file.
  int flags = kAbsent;  // AT_ flags, or RENAME_ flags.
  bool follows = true;  // Whether a metadata call follows a last link when no flag says.
  Operand destination;

  constexpr bool ChangesMetadata() const { return kind >= Kind::kChmod; }
  constexpr bool Opens() const { return kind <= Kind::kOpenHow; }
  constexpr bool UsesNetwork() const { return kind >= Kind::kConnect && kind <= Kind::kSendMany; }
  constexpr bool IsBrokered() const { return kind >= Kind::kBind && kind <= Kind::kConnect; }
};

inline constexpr auto kSyscalls = [] {
  using enum Syscall::Kind;
  constexpr int kNo = kAbsent;
  constexpr Operand kPath{kNo, 0};
  constexpr Operand kAt{0, 1};
  constexpr Operand kFd{0, kNo};
  return std::to_array<Syscall>({
      {{SYS_openat, 295}, kOpen, kAt, 2},
      {{PADDOCK_X86_ONLY(open), 5}, kOpen, kPath, 1},
      {{PADDOCK_X86_ONLY(creat), 8}, kCreat, kPath},
      {{SYS_openat2, 437}, kOpenHow, kAt, 2},
      {{SYS_mkdirat, 296}, kMkdir, kAt},
      {{PADDOCK_X86_ONLY(mkdir), 39}, kMkdir, kPath},
      {{SYS_mknodat, 297}, kMake, kAt},
      {{PADDOCK_X86_ONLY(mknod), 14}, kMake, kPath},
      {{SYS_symlinkat, 304}, kMake, {1, 2}},
      {{PADDOCK_X86_ONLY(symlink), 83}, kMake, {kNo, 1}},
      {{SYS_linkat, 303}, kLink, kAt, kNo, 4, false, {2, 3}},
      {{PADDOCK_X86_ONLY(link), 9}, kLink, kPath, kNo, kNo, false, {kNo, 1}},
      {{SYS_unlinkat, 301}, kUnlink, kAt, kNo, 2},
      {{PADDOCK_X86_ONLY(unlink), 10}, kUnlink, kPath},
      {{PADDOCK_X86_ONLY(rmdir), 40}, kRmdir, kPath},
      {{SYS_renameat2, 353}, kRename, kAt, kNo, 4, false, {2, 3}},
      {{SYS_renameat, 302}, kRename, kAt, kNo, kNo, false, {2, 3}},
      {{PADDOCK_X86_ONLY(rename), 38}, kRename, kPath, kNo, kNo, false, {kNo, 1}},
      {{SYS_truncate, 92}, kTruncate, kPath},
      {{kNo, 193}, kTruncate, kPath},
      {{SYS_bind, 361}, kBind},
      {{SYS_listen, 363}, kListen},
      {{SYS_socket, 359}, kSocket},
      {{SYS_connect, 362}, kConnect},
      {{SYS_sendto, 369}, kSend},
      {{SYS_sendmmsg, kNo}, kSendMany},
      {{SYS_fchmod, 94}, kChmod, kFd, 1},
      {{SYS_fchmodat, 306}, kChmod, kAt, 2},
      {{452, 452}, kChmod, kAt, 2, 3},  // fchmodat2
      {{PADDOCK_X86_ONLY(chmod), 15}, kChmod, kPath, 1},
      {{SYS_fchown, 207}, kChown, kFd, 1},
      {{SYS_fchownat, 298}, kChown, kAt, 2, 4},
      {{PADDOCK_X86_ONLY(chown), 212}, kChown, kPath, 1},
      {{PADDOCK_X86_ONLY(lchown), 198}, kChown, kPath, 1, kNo, false},
      {{SYS_utimensat, 320}, kUtimens, kAt, 2, 3},
      {{kNo, 412}, kUtimens64, kAt, 2, 3},
      {{PADDOCK_X86_ONLY(utime), 30}, kUtime, kPath, 1},
      {{PADDOCK_X86_ONLY(utimes), 271}, kUtimes, kPath, 1},
      {{PADDOCK_X86_ONLY(futimesat), 299}, kUtimes, kAt, 2},
      {{SYS_setxattr, 226}, kSetXattr, kPath, 1},
      {{SYS_lsetxattr, 227}, kSetXattr, kPath, 1, kNo, false},
      {{SYS_fsetxattr, 228}, kSetXattr, kFd, 1},
      {{463, 463}, kSetXattrAt, kAt, 3, 2},
      {{SYS_removexattr, 235}, kRemoveXattr, kPath, 1},
      {{SYS_lremovexattr, 236}, kRemoveXattr, kPath, 1, kNo, false},
      {{SYS_fremovexattr, 237}, kRemoveXattr, kFd, 1},
      {{466, 466}, kRemoveXattr, kAt, 3, 2},  // removexattrat
      {{kNewestSyscall, kNewestSyscall}, kFileSetAttr, kAt, 2, 4},
      {{SYS_ioctl, 54}, kIoctl, kFd, 1},
  });
}();

#undef PADDOCK_X86_ONLY

// The ioctls behind chattr.
inline constexpr auto kAttributeIoctls =
    std::to_array<std::uint32_t>({FS_IOC_SETFLAGS, FS_IOC32_SETFLAGS, FS_IOC_FSSETXATTR});

}  // namespace paddock::launcher
