// probe ACTION ARG...: makes one attempt, and exits with its error number.

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>

namespace {

using Text = const char*;

int Readable(Text path) { return ::open(path, O_RDONLY); }
long Number(Text text) { return std::stol(text); }

// A leading @ means the abstract namespace.
long UseSocket(decltype(::connect)* use, Text name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, name, sizeof address.sun_path - 1);
  if (name[0] == '@') address.sun_path[0] = '\0';
  return use(::socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<sockaddr*>(&address),
             static_cast<socklen_t>(sizeof(sa_family_t) + std::strlen(name)));
}

// Through the i386 table, where there is one.
long Call32([[maybe_unused]] long number, [[maybe_unused]] Text path, [[maybe_unused]] long value) {
  long result = -ENOSYS;
#ifdef __x86_64__
  void* low =
      ::mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  std::strncpy(static_cast<char*>(low), path, 4095);
  asm volatile("int $0x80" : "=a"(result) : "a"(number), "b"(low), "c"(value) : "memory");
#endif
  errno = static_cast<int>(-result);
  return result;
}

// Calls `attempt` over and over while another thread calls `meddle`.
template <typename Attempt, typename Meddle>
long Race(Attempt attempt, Meddle meddle) {
  std::atomic<bool> over = false;
  std::thread meddler([&] {
    while (!over) meddle();
  });
  for (int round = 0; round < 3000; ++round) attempt();
  over = true;
  meddler.join();
  return 0;
}

constexpr std::array<timespec, 2> kLongAgo{{{1000, 0}, {1000, 0}}};

// clang-format off
const std::map<std::string, long (*)(Text, Text)>& Actions() {
  static const std::map<std::string, long (*)(Text, Text)> actions{
  {"creat", [](Text path, Text) -> long { return ::creat(path, 0600); }},
  {"open-truncating", [](Text path, Text) -> long { return ::open(path, O_RDONLY | O_TRUNC); }},
  {"open-exclusive", [](Text path, Text) -> long { return ::open(path, O_CREAT | O_EXCL, 0600); }},
  {"open-lock", [](Text path, Text) -> long { return ::open(path, O_CREAT | O_RDONLY, 0600); }},
  {"openat", [](Text directory, Text name) -> long {
     return ::openat(Readable(directory), name, O_CREAT | O_WRONLY, 0600); }},
  {"openat2", [](Text path, Text) {
     const open_how how{.flags = O_CREAT | O_WRONLY, .mode = 0600};
     return ::syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how); }},
  {"reopen", [](Text path, Text) -> long {
     return ::open(("/proc/self/fd/" + std::to_string(Readable(path))).c_str(), O_WRONLY | O_TRUNC); }},
  {"tmpfile", [](Text directory, Text) -> long {
     const int file = ::open(directory, O_TMPFILE | O_RDWR, 0600);
     if (file < 0 || ::fchmod(file, 0640) != 0) return -1;
     const std::string own = "/proc/self/fd/" + std::to_string(file);
     if (::linkat(AT_FDCWD, own.c_str(), Readable(directory), "new", AT_SYMLINK_FOLLOW) != 0) return -1;
     return ::fchmod(file, 0644); }},
  {"thread", [](Text path, Text) {
     int error = 0;
     std::thread([&] { error = ::creat(path, 0600) < 0 ? errno : 0; }).join();
     errno = error;
     return -long{error}; }},
  {"undumpable-fchmod", [](Text path, Text) -> long {
     return ::prctl(PR_SET_DUMPABLE, 0) != 0 ? -1 : ::fchmod(Readable(path), 0751); }},
  {"truncate", [](Text path, Text) -> long { return ::truncate(path, 0); }},
  {"rename", [](Text from, Text to) -> long { return ::rename(from, to); }},
  {"exchange", [](Text from, Text to) -> long {
     return ::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE); }},
  {"unlink", [](Text path, Text) -> long { return ::unlink(path); }},
  {"bind", [](Text path, Text) { return UseSocket(::bind, path); }},
  {"connect", [](Text path, Text) { return UseSocket(::connect, path); }},
  {"fchmod", [](Text path, Text) -> long { return ::fchmod(Readable(path), 0751); }},
  {"lchmod", [](Text path, Text) -> long { return ::fchmodat(AT_FDCWD, path, 0751, AT_SYMLINK_NOFOLLOW); }},
  {"fchown", [](Text path, Text) -> long { return ::fchown(Readable(path), 4321, 4321); }},
  {"futimens", [](Text path, Text) -> long { return ::futimens(Readable(path), kLongAgo.data()); }},
  {"utimens-by-handle", [](Text path, Text) -> long {
     return ::utimensat(::open(path, O_PATH), "", kLongAgo.data(), AT_EMPTY_PATH); }},
  {"setxattr", [](Text path, Text) -> long { return ::setxattr(path, "user.k", "v", 1, 0); }},
  {"fsetxattr", [](Text path, Text) -> long { return ::fsetxattr(Readable(path), "user.k", "v", 1, 0); }},
  {"removexattr", [](Text path, Text) -> long { return ::removexattr(path, "user.k"); }},
  {"setflags", [](Text path, Text) -> long {
     int flags = 0;
     ::ioctl(Readable(path), FS_IOC_GETFLAGS, &flags);
     flags |= FS_NODUMP_FL;
     return ::ioctl(Readable(path), FS_IOC_SETFLAGS, &flags); }},
  {"getpid32", [](Text, Text) { return Call32(20, "", 0); }},
  {"chmod32", [](Text path, Text) { return Call32(15, path, 0751); }},
  {"mkdir32", [](Text path, Text) { return Call32(39, path, 0700); }},
  {"race-path", [](Text first, Text second) {
     std::array<char, 4096> path{};
     return Race([&] { ::chmod(path.data(), 0751); },
                 [&] { for (const Text next : {first, second}) {
                         std::memcpy(path.data(), next, std::strlen(next) + 1);
                         std::this_thread::yield(); } }); }},
  {"race-descriptor", [](Text first, Text second) {
     const std::array<int, 2> files{Readable(first), Readable(second)};
     return Race([] { ::fchmod(100, 0751); },
                 [&] { for (const int file : files) { ::dup2(file, 100); std::this_thread::yield(); } }); }},
  {"io-uring", [](Text, Text) {
     io_uring_params parameters{};
     return ::syscall(SYS_io_uring_setup, 1, &parameters); }},
  {"socket", [](Text family, Text) -> long { return ::socket(static_cast<int>(Number(family)), SOCK_STREAM, 0); }},
  {"shm-remove", [](Text id, Text) -> long { return ::shmctl(static_cast<int>(Number(id)), IPC_RMID, nullptr); }},
  {"limit", [](Text pid, Text) -> long {
     const rlimit none{};
     return ::prlimit(static_cast<pid_t>(Number(pid)), RLIMIT_NOFILE, &none, nullptr); }},
  {"type-into", [](Text terminal, Text) -> long { return ::ioctl(::open(terminal, O_RDWR), TIOCSTI, "x"); }},
  };
  return actions;
}
// clang-format on

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || !Actions().contains(argv[1])) return EINVAL;
  const long result = Actions().at(argv[1])(argc > 2 ? argv[2] : "", argc > 3 ? argv[3] : "");
  return result < 0 ? errno : 0;
}
