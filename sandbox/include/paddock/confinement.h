// What a call may touch, and what the sandbox saw of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <paddock/result.h>

namespace paddock {

// How much of the filesystem a call may change. Ordered from narrow to wide.
enum class Mode { kReadOnly, kWorkspaceWrite, kDangerFullAccess };

// Whom a call may reach. Ordered from narrow to wide.
enum class Network { kOff, kAllowlist, kOutbound, kHost };

// A secret that commands can use and not read. They find a placeholder in the variable `name`, and
// the proxy of Network::kAllowlist puts the value in its place in requests to `hosts`. It allows no
// host. See docs/credentials.md.
struct CredentialBinding {
  std::string name;
  std::vector<std::string> hosts;  // Patterns, as in Confinement::hosts.

  bool operator==(const CredentialBinding&) const = default;
};

// The complete policy of one call. Paths are absolute and free of links; a root that has since
// become a link is kRootChanged. Where several entries hold a path the deepest decides, and of
// equally deep ones the strictest. A missing path is skipped, unless it is the workspace.
// Under kDangerFullAccess the lists do not apply and the network is the host's.
struct Confinement {
  Mode mode = Mode::kReadOnly;
  Network network = Network::kOff;
  std::filesystem::path workspace;
  // An existing directory for temporary files, caches and spilled output. Commands with the
  // same scratch directory share one private loopback under kOff and kAllowlist, and another
  // under kOutbound.
  std::filesystem::path scratch;
  // Everything that may be changed, bar harmless devices: directories or single files. The
  // workspace and the scratch directory count only if they are listed.
  std::vector<std::filesystem::path> writable;
  std::vector<std::filesystem::path> protect;  // Read-only, though inside a writable root.
  std::vector<std::filesystem::path> hide;     // Unreadable.
  // Readable although inside a hidden path. File tools read only these and the writable roots.
  std::vector<std::filesystem::path> readable;
  // What Network::kAllowlist lets through: "example.org", "*.example.org:443", "127.0.0.1:8080".
  std::vector<std::string> hosts;
  std::map<std::string, std::string> env;  // Set over the command's other variables.
  std::filesystem::path home;              // Its HOME. Empty: the host's.

  // Hides all but `system`, `readable` and `writable`, and passes none of the host's toolchain
  // variables. Only Backend::kBwrap and Backend::kLandlock can do that.
  bool isolated = false;
  // Read-only, and of /etc only what every user may read. One that is a link stays a link.
  std::vector<std::filesystem::path> system;
  // These two need Backend::kBwrap. Under Landlock the first fails, and /tmp is closed.
  std::filesystem::path image;  // A root filesystem that `system` is taken from.
  bool private_tmp = false;     // /tmp and /dev/shm are directories in `scratch`.

  std::vector<CredentialBinding> credentials;  // They count only under Network::kAllowlist.

  bool operator==(const Confinement&) const = default;
};

// A path or a host that is open to a session beyond its knobs. One of the two is empty.
struct Grant {
  std::string id;
  std::filesystem::path path;
  std::string host;

  bool operator==(const Grant&) const = default;
};

// What a denied attempt would have done. Later releases may add to these.
enum class Op { kCreate, kWrite, kRemove, kRename, kLink, kMetadata, kConnect };

struct Denial {
  Op op = Op::kWrite;
  std::filesystem::path path;  // Absolute and resolved. Empty for a network denial.
  std::string host;            // "name:port" or "address:port". Empty for a file denial.

  bool operator==(const Denial&) const = default;
};

// What the proxy let through to one host.
struct HostConnections {
  std::string host;  // "name:port" or "address:port".
  std::int64_t count = 0;
  std::int64_t bytes_out = 0;
  std::int64_t bytes_in = 0;
  // The name of the credential whose value it was sent. Each further one has an entry of its own
  // after this, whose numbers are 0.
  std::optional<std::string> credential;

  bool operator==(const HostConnections&) const = default;
};

enum class Backend { kBwrap, kLandlock, kSeatbelt, kRunnerCommand, kNone };

// kPartial: the kernel does not hold one of the policy's file rules.
enum class Enforcement { kPartial, kFull };

// How denials were found: by watching system calls, from the backend's messages on stderr, or by
// the file tools' own fence.
enum class Evidence { kSyscall, kStderr, kFence };

// How a call was confined. What does not apply, as under full access, is empty.
struct SandboxFacts {
  Mode mode = Mode::kReadOnly;
  Network network = Network::kOff;
  std::optional<Backend> backend;
  std::optional<Enforcement> enforcement;
  std::vector<std::string> gaps;  // Everything not held, by the names in docs/sandbox.md.
  std::optional<Evidence> evidence;
  bool denied = false;
  std::vector<Denial> denials;  // Distinct, and at most 50. Stderr evidence may name none.
  bool denials_cut = false;     // There were more than `denials` lists.
  // A changed path was a directory or a link that the command renamed or removed, so what lay
  // beneath it has changed too.
  bool moved_directory = false;
  // The directories that it was not allowed to make, as far as `denials` goes.
  std::vector<std::filesystem::path> denied_directories;

  bool operator==(const SandboxFacts&) const = default;
};

template <>
struct Names<Mode> {
  static constexpr std::string_view kKind = "mode";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"read-only", "workspace-write", "danger-full-access"});
};

template <>
struct Names<Network> {
  static constexpr std::string_view kKind = "network";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"off", "allowlist", "outbound", "host"});
};

template <>
struct Names<Op> {
  static constexpr std::string_view kKind = "operation";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"create", "write", "remove", "rename", "link", "metadata", "connect"});
};

template <>
struct Names<Backend> {
  static constexpr std::string_view kKind = "backend";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"bwrap", "landlock", "seatbelt", "runner_command", "none"});
};

template <>
struct Names<Enforcement> {
  static constexpr std::string_view kKind = "enforcement";
  static constexpr auto kValues = std::to_array<std::string_view>({"partial", "full"});
};

template <>
struct Names<Evidence> {
  static constexpr std::string_view kKind = "evidence";
  static constexpr auto kValues = std::to_array<std::string_view>({"syscall", "stderr", "fence"});
};

}  // namespace paddock
