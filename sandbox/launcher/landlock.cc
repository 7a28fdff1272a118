#include "sandbox/launcher/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// Distributions' headers lag behind their kernels.
constexpr uint64_t kRefer = 1 << 13;
constexpr uint64_t kTruncate = 1 << 14;
constexpr uint64_t kDeviceIoctl = 1 << 15;
constexpr uint64_t kResolveUnix = 1 << 16;
constexpr uint64_t kBindAndConnectTcp = 0b11;
constexpr uint64_t kScopeSocketsAndSignals = 0b11;

struct RulesetAttributes {
  uint64_t handled_access_fs = 0;
  uint64_t handled_access_net = 0;
  uint64_t scoped = 0;
};

constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr uint64_t kUseFile = kRead | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate | kDeviceIoctl;
// A socket in a writable directory such as /tmp may be an outside process's. The command's own
// sockets need no right.
constexpr uint64_t kUseDirectory =
    ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK | kResolveUnix);

uint64_t RightsOfAbi(int abi) {
  return (kRefer - 1) | (abi >= 2 ? kRefer : 0) | (abi >= 3 ? kTruncate : 0) |
         (abi >= 5 ? kDeviceIoctl : 0) | (abi >= 9 ? kResolveUnix : 0);
}

uint64_t WriteRights(Rule::Type type) {
  if (type == Rule::Type::kDirectory) return kUseDirectory;
  return type == Rule::Type::kSocket ? kResolveUnix : kUseFile;
}

}  // namespace

Landlock::Landlock(const Plan& plan) : plan_(plan), handled_(RightsOfAbi(plan.landlock_abi)) {
  if (plan.landlock_abi == 0) return;
  const RulesetAttributes attributes{
      .handled_access_fs = handled_,
      .handled_access_net = plan.reach == Reach::kBrokered ? kBindAndConnectTcp : 0,
      .scoped = plan.landlock_abi >= 6 ? kScopeSocketsAndSignals : 0};
  ruleset_.Reset(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  Require(static_cast<bool>(ruleset_), "cannot create a Landlock ruleset");

  // Under bwrap the mounts do the hiding.
  const bool hides = plan.barrier == Barrier::kLandlock;
  const bool isolates = hides && IsIsolated(plan.rules);
  if (isolates) {
    for (const char* file : kMachineFacts) AllowIfPresent(file, kRead);
    AllowIfPresent(kProcessorFacts, kRead | LANDLOCK_ACCESS_FS_READ_DIR);
  } else {
    AllowIfPresent("/", LANDLOCK_ACCESS_FS_READ_DIR | (hides ? 0 : kRead));
  }
  for (const Rule& rule : plan.rules) {
    if (rule.access == Access::kWrite) {
      Allow(OpenRule(rule).get(),
            WriteRights(rule.type) | (rule.source.empty() ? 0 : kResolveUnix));
    } else if (rule.access == Access::kRead && hides) {
      const Fd root = OpenRule(rule);
      if (isolates && rule.type == Rule::Type::kDirectory)
        Allow(root.get(), LANDLOCK_ACCESS_FS_READ_DIR);
      AllowReading(rule.path, root.get());
    }
  }
  // Only the session's own commands can have put a socket here.
  if (const Fd scratch = OpenWithoutLinks(plan.scratch)) Allow(scratch.get(), kResolveUnix);
  for (const char* device : kHarmlessDevices) AllowIfPresent(device, kUseFile);
  AllowIfPresent("/dev/ptmx", kUseFile);
  if (plan.attached) AllowStreams();
}

void Landlock::AllowTerminals() const { AllowIfPresent("/dev/pts", kUseFile); }

void Landlock::Enforce() const {
  if (!ruleset_) return;
  Require(::syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) == 0, "cannot enforce Landlock");
}

void Landlock::Allow(int fd, uint64_t rights) const {
  const landlock_path_beneath_attr rule{.allowed_access = rights & handled_, .parent_fd = fd};
  if (!ruleset_ || rule.allowed_access == 0) return;
  // EBADFD is a file with no place in the tree, such as a pinned namespace.
  Require(
      ::syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0 ||
          errno == EBADFD,
      "cannot add a Landlock rule");
}

void Landlock::AllowIfPresent(const char* path, uint64_t rights) const {
  if (const Fd fd{::open(path, O_PATH | O_CLOEXEC)}) Allow(fd.get(), rights);
}

// A right holds for a whole subtree, so one that holds a hidden path is granted piece by piece.
void Landlock::AllowReading(const std::string& path, int fd) const {
  std::vector<std::string> barred;  // The entries of `path` that are, or lead to, hidden paths.
  for (const Rule& rule : plan_.rules) {
    if (rule.access != Access::kHidden || !Holds(path, rule.path)) continue;
    if (rule.path == path) return;
    const std::string step = rule.path.substr(0, rule.path.find('/', path.size() + 1));
    if (!Contains(barred, NameOf(step))) barred.emplace_back(NameOf(step));
  }
  if (barred.empty()) return Allow(fd, kRead);

  const auto open = [fd](const std::string& name) {
    return Fd(::openat(fd, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  };
  for (const std::string& name : List(path)) {
    if (Contains(barred, name)) continue;
    if (const Fd entry = open(name)) Allow(entry.get(), kRead);
  }
  for (const std::string& name : barred) {
    if (const Fd entry = open(name)) AllowReading(Beneath(path, name), entry.get());
  }
}

// The host's own files or terminal may be the streams, and programs reopen them as /dev/stdout.
void Landlock::AllowStreams() const {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status{};
    if (::fstat(fd, &status) != 0 || S_ISDIR(status.st_mode)) continue;
    const int mode = ::fcntl(fd, F_GETFL) & O_ACCMODE;
    Allow(fd, mode == O_RDONLY ? kRead : mode == O_WRONLY ? kUseFile & ~kRead : kUseFile);
  }
}

}  // namespace paddock::launcher
