// What the library and the launcher say to each other. Both come from one build, so nothing here
// is versioned.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sandbox/src/backends/rule.h"

namespace paddock::launcher {

// The descriptors that the launcher starts with, after the command's three streams.
enum Slot : int {
  kImageFd = 3,  // The launcher's own program.
  kPlanFd,
  kExecArgsFd,  // May be empty until Order::kPrepare.
  kChannelFd,   // Orders come in and reports go out. End of file ends the command.
  kUserNamespaceFd,
  kNetworkFd,    // A namespace, or under Reach::kBrokered the set behind SessionPorts.
  kOwnerFd,      // Opened by the launcher: a pidfd of the process that the host spawned.
  kGitConfigFd,  // Opened by the launcher: Plan::git_config, from outside the mounts.
  kFirstCgroupFd,
};

inline constexpr std::string_view kImagePath = "/proc/self/fd/3";
// Where bwrap puts a copy, if a security module lets it run no file that lacks a name.
inline constexpr std::string_view kImageCopyPath = "/dev/.paddock-launcher";

// The launcher's arguments: none, or `kEnter PROGRAM ARG...` to join the namespaces and become
// bwrap, which is to run the launcher again with `kInside`.
inline constexpr std::string_view kEnter = "enter";
inline constexpr std::string_view kInside = "inside";

// How a failure shows where nobody reads the channel.
inline constexpr std::string_view kFailurePrefix = "paddock-launcher: ";
inline constexpr int kFailureExitCode = 125;

// What is said of a process that died of SIGSYS.
inline constexpr std::string_view kKilledByFilter =
    "killed by SIGSYS, for a system call that a seccomp filter on this process forbids; the "
    "kernel's audit log names the call: under systemd add it to the unit's SystemCallFilter=";

inline constexpr std::size_t kMaxDenials = 50;
// The library sets some reports aside, and those must not crowd out the rest.
inline constexpr std::size_t kMaxDenialReports = 1000;
inline constexpr std::size_t kMaxChangedPaths = 200;
inline constexpr std::size_t kMaxLeftBehind = 5;

// The longest message that a terminal's input may have, if it is a socket that keeps boundaries.
inline constexpr std::size_t kLongestTyping = 128 << 10;

// How long what a command leaves running gets to end by itself.
inline constexpr std::chrono::milliseconds kLinger{250};

// Enough to remove a lock file, and short enough that an emergency stop takes under a second.
inline constexpr std::chrono::milliseconds kStopGrace{500};

// How long the engine usually takes from a command's end to its answer. Other work waits that long.
inline constexpr std::chrono::milliseconds kTimeToAnswer{2};

// What holds the file rules.
enum class Barrier : std::uint8_t {
  kLandlock,
  kMounts,  // bwrap has made them, and the launcher is process 1 within.
  kOther,   // A runner in Plan::argv, or nothing at all under full access.
};

// What the network leaves for the launcher to do.
enum class Reach : std::uint8_t {
  kNothing,   // Neither a namespace nor the Broker can be had: refuse internet sockets.
  kBrokered,  // The host's loopback, of which the Broker lets it use the session's own ports.
  kLoopback,  // A namespace with no way out: any other address is a denial.
  kRouted,    // A namespace with a way out.
  kHost,
};

// What to run. A launcher may be started before this is known.
struct ExecArgs {
  std::vector<std::string> argv;  // Empty: set everything up and run nothing.
  std::vector<std::string> environment;
  std::string workdir;
};

// How to confine it.
struct Plan {
  std::string workspace;
  std::string scratch;
  std::vector<Rule> rules;
  std::string git_config;  // A protected file that takes routine changes, or empty.
  std::vector<std::uint16_t> reserved_ports;  // The Broker binds none of these.
  Barrier barrier = Barrier::kLandlock;
  Reach reach = Reach::kNothing;
  int landlock_abi = 0;  // 0: do not use Landlock.
  int cgroup_entries = 0;
  std::int64_t open_files = 0;
  bool join_user_namespace = false;
  bool listen = false;        // Install a seccomp listener, if one can be had.
  bool needs_broker = false;  // Without a listener, do not run at all.
  bool witness = false;       // Report denials and changed paths.
  bool attached = false;      // The host spawned it: no orders come, and no reports are read.
  bool standby = false;       // It was started ahead of its command.
  bool terminal = false;      // The command gets a pseudo-terminal.
  bool copy_image = false;    // bwrap reads kImageFd, and runs kImageCopyPath.
  bool unshare_ipc = false;   // Enter a new IPC namespace, if one can be had.
};

enum class Order : char {
  kPrepare,
  kBegin,
  kTerminate,  // TERM to the tree, and a wait until it has gone or another order comes.
  kStop,       // TERM unless that was sent, and KILL after kStopGrace. So does the channel's end.
  kKill,
  kDeadline,  // Before any other, with Command::deadline_fd attached.
};

struct Notice {
  enum class Kind : std::uint8_t {
    kFailed,           // The command did not begin: `value` is a Code, `text` the cause.
    kReady,            // Waiting for Order::kBegin.
    kBegan,            // `value` is a sum of Asset values.
    kDenied,           // `value` is an Op, `text` a path or a host.
    kDeniedDirectory,  // The path in `text`, whose creation was denied, was to be a directory.
    kChanged,          // `text` is a path.
    kDenialsCut,       // There were more denials than were reported.
    kChangesCut,       // There may have been more changed paths.
    kMovedDirectory,   // A changed path was a directory or a link, and was renamed or removed.
    kUncovered,        // A mount was lost while the command ran. `value` is its Access.
    kLeftBehind,       // `text` names a program that outlived the command.
    kDeadlinePassed,   // It is why the command ends.
    kEnded,            // `value` is a wait status. The whole tree is dead.
    kGaveUp,           // The same, but something of the tree would not die.
  };
  Kind kind = Kind::kFailed;
  int value = 0;
  std::string text;
};

// What the launcher may or may not be able to get.
enum Asset : int { kListener = 1, kIpcNamespace = 2 };

// Calls `visit` with all the fields of a message.
template <typename Message, typename Visitor>
void VisitFields(Message& m, Visitor visit) {
  if constexpr (std::is_same_v<const Message, const Plan>) {
    visit(m.workspace, m.scratch, m.rules, m.git_config, m.barrier, m.reach, m.landlock_abi,
          m.cgroup_entries, m.open_files, m.join_user_namespace, m.listen, m.witness, m.attached,
          m.standby, m.terminal, m.reserved_ports, m.needs_broker, m.copy_image, m.unshare_ipc);
  } else if constexpr (std::is_same_v<const Message, const ExecArgs>) {
    visit(m.argv, m.environment, m.workdir);
  } else if constexpr (std::is_same_v<const Message, const Rule>) {
    visit(m.path, m.access, m.type, m.device, m.inode, m.source, m.late);
  } else {
    visit(m.kind, m.value, m.text);
  }
}

template <typename T>
void Encode(const T& value, std::string& bytes) {
  if constexpr (std::is_scalar_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { value.size(); }) {
    Encode(value.size(), bytes);
    for (const auto& item : value) Encode(item, bytes);
  } else {
    VisitFields(value, [&](const auto&... fields) { (Encode(fields, bytes), ...); });
  }
}

template <typename T>
std::string Encoded(const T& value) {
  std::string bytes;
  Encode(value, bytes);
  return bytes;
}

// Consumes a value from the front of `bytes`. False if they end too soon.
template <typename T>
[[nodiscard]] bool Decode(std::string_view& bytes, T& value) {
  bool whole = true;
  if constexpr (std::is_scalar_v<T>) {
    if (bytes.size() < sizeof value) return false;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else if constexpr (requires { value.size(); }) {
    std::size_t size = 0;
    if (!Decode(bytes, size) || size > bytes.size()) return false;
    value.resize(size);
    for (auto& item : value) whole = whole && Decode(bytes, item);
  } else {
    VisitFields(value, [&](auto&... fields) { whole = (Decode(bytes, fields) && ...); });
  }
  return whole;
}

}  // namespace paddock::launcher
