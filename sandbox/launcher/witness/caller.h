// One trapped system call, and the process that waits in it.
#pragma once

#include <linux/seccomp.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "events/src/base/fd.h"
#include "sandbox/launcher/syscalls.h"
#include "sandbox/launcher/witness/shortcuts.h"
#include "sandbox/src/network/endpoint.h"

namespace paddock::launcher {

// What becomes of a trapped call.
struct Response {
  static Response Proceed() { return {.proceed = true}; }
  // The call returns at once: with success if `error` is 0.
  static Response Return(int error) { return {.error = error}; }

  bool proceed = false;
  int error = 0;
  Fd opened;  // If set, the call returns a copy of it.
  bool close_on_exec = false;
  bool deferred = false;  // A DeferredCall will answer.
};

// A trapped call that any thread can answer.
struct DeferredCall {
  void Return(int error) const;

  int listener = -1;
  std::uint64_t id = 0;
};

// Where a call's arguments lead.
struct Target {
  int error = 0;       // Why they lead nowhere.
  std::string path;    // Absolute and free of links; it need not exist. Empty for a pipe, a socket
                       // or a file that has lost its name.
  std::string handle;  // The link in /proc, if one of the caller's descriptors names the file.
  bool slashed = false;  // It was written with a last "/" or "/.", so only a directory will do.
};

// The caller's other threads can change its memory and descriptors at any moment. What is read
// here is evidence, or a request to be judged on a copy; it never shows what the kernel will do.
class Caller {
 public:
  Caller(int listener, const seccomp_notif& request, const Syscall& call, Shortcuts& shortcuts)
      : listener_(listener), request_(request), call_(call), shortcuts_(shortcuts) {}

  const Syscall& call() const { return call_; }
  pid_t pid() const { return static_cast<pid_t>(request_.pid); }
  bool is_32_bit() const { return request_.data.arch != kNativeArch; }
  std::uint64_t Word(int index) const;
  // 0 if the call has no such argument.
  int Int(int index) const { return index == kAbsent ? 0 : static_cast<int>(Word(index)); }

  // The path of `name` in the caller's /proc directory.
  std::string Proc(std::string_view name) const;

  // Whether it still waits, so that its process id has not passed to another.
  bool IsWaiting() const;

  DeferredCall Defer() const { return {listener_, request_.id}; }

  // What kind of socket the first argument is. The second takes in Unix sockets.
  bool UsesTcp() const { return Protocol().starts_with("TCP"); }
  bool UsesDatagrams() const;

  // The internet address that the arguments `index` and `index + 1` give, if they give one.
  std::optional<Endpoint> ReadEndpoint(int index) const;

  // These set errno when they fail.
  [[nodiscard]] bool Read(std::uint64_t address, void* into, std::size_t size) const;
  std::optional<std::string> ReadString(std::uint64_t address) const;

  // `at_flags` may hold AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
  Target Locate(const Operand& operand, int at_flags) const;
  Target Locate(int directory, const std::string& path, bool follow) const;

  // Whether a place could not be found although the kernel may find it: the caller has made itself
  // unreadable, or works in a directory whose name is too long.
  bool eluded() const { return eluded_; }

 private:
  std::string Protocol() const;
  Target Unreadable() const;
  Target FromHandle(std::string handle, std::optional<std::string_view> target) const;
  Target LocateDescriptor(int descriptor) const;
  bool IsFreeOfLinks(const std::string& path, bool follow) const;
  Target Walk(std::string rest, bool follow) const;

  int listener_;
  const seccomp_notif& request_;
  const Syscall& call_;
  Shortcuts& shortcuts_;
  mutable bool eluded_ = false;
};

}  // namespace paddock::launcher
