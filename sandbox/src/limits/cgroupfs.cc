#include "sandbox/src/limits/cgroupfs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <charconv>
#include <csignal>
#include <set>
#include <thread>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/io.h"

namespace paddock {
namespace {

constexpr std::string_view kCallCgroupPrefix = "paddock-call-";
constexpr std::string_view kHostLeaf = "paddock-host";

// Empty if it cannot be read.
std::string ReadControl(const fs::path& file) {
  return std::string(Trim(ReadFile(file, 64 << 20).value_or("")));
}

// Returns 0 or an errno.
int WriteControl(const fs::path& file, std::string_view value) {
  const Fd control(::open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return control && ::write(control.get(), value.data(), value.size()) >= 0 ? 0 : errno;
}

tl::unexpected<Error> CannotWrite(const fs::path& file, int error) {
  std::string_view remedy;
  if (error == EROFS) {
    remedy =
        "; let the engine write to its cgroup (in a systemd unit, ProtectControlGroups=no), or "
        "limit its container as a whole";
  } else if (error == EACCES || error == EPERM) {
    remedy = "; give the engine a cgroup that it may divide (in a systemd unit, Delegate=yes)";
  }
  return Fail(Code::kSandboxUnavailable, "cannot write ", file, ": ", ErrnoText(error), remedy);
}

std::int64_t LeadingNumber(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// From a file whose lines are a key and a number. 0 if it is missing.
std::int64_t KeyedNumber(const fs::path& file, std::string_view key) {
  const std::string text = "\n" + ReadControl(file);
  const size_t at = text.find(Cat('\n', key, ' '));
  return at == std::string::npos ? 0 : LeadingNumber(text.substr(at + key.size() + 2));
}

bool MachineHasSwap() { return Split(ReadControl("/proc/swaps"), '\n').size() > 1; }

std::set<pid_t> Members(const fs::path& cgroup) {
  const std::string text = ReadControl(cgroup / "cgroup.procs");
  std::set<pid_t> members;
  for (const auto line : Split(text, '\n')) {
    if (!line.empty()) members.insert(static_cast<pid_t>(LeadingNumber(line)));
  }
  return members;
}

std::vector<fs::path> ChildCgroups(const fs::path& cgroup) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator entry(cgroup, error), end; entry != end; entry.increment(error)) {
    if (entry->is_directory(error)) children.push_back(entry->path());
  }
  return children;
}

// Version 1 refuses a quota above that of a cgroup further up, which then is the limit anyway.
bool IsUnderStricterQuota(const fs::path& cgroup, std::int64_t quota) {
  for (fs::path above = cgroup.parent_path(); above.has_filename(); above = above.parent_path()) {
    const std::int64_t theirs = LeadingNumber(ReadControl(above / "cpu.cfs_quota_us"));
    const std::int64_t period = LeadingNumber(ReadControl(above / "cpu.cfs_period_us"));
    if (theirs > 0 && period > 0 && theirs * 100000 / period <= quota) return true;
  }
  return false;
}

// Its processes may fork meanwhile, and one that is exiting stays where it is until it has gone.
Status MoveMembersToLeaf(const fs::path& cgroup) {
  const fs::path leaf = cgroup / kHostLeaf;
  for (int pass = 0; pass < 1000; ++pass) {
    const std::set<pid_t> members = Members(cgroup);
    if (members.empty()) return {};
    if (members.contains(0)) break;  // It is in another PID namespace.
    if (pass > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (::mkdir(leaf.c_str(), 0755) != 0 && errno != EEXIST) return CannotWrite(cgroup, errno);
    for (const pid_t pid : members) {
      const int error = WriteControl(leaf / "cgroup.procs", Cat(pid));
      if (error != 0 && error != ESRCH) return CannotWrite(leaf, error);
    }
  }
  return Fail(Code::kSandboxUnavailable, "a process cannot be moved out of ", cgroup,
              "; start the engine in a cgroup of its own");
}

Fd LockCgroup(const fs::path& cgroup) {
  Fd lock(::open(cgroup.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Fd();
}

bool RemoveCgroupTree(const fs::path& cgroup) {
  const auto remove = [&] { return ::rmdir(cgroup.c_str()) == 0 || errno != EBUSY; };
  if (remove()) return true;
  KillMembers(cgroup);
  for (const fs::path& child : ChildCgroups(cgroup)) RemoveCgroupTree(child);
  return remove();
}

}  // namespace

Result<std::vector<CgroupPlace>> CgroupsOf(std::string_view process,
                                           const std::vector<std::string>& controllers) {
  return LocateCgroups(ReadControl(Cat("/proc/", process, "/cgroup")),
                       ReadControl("/proc/self/mountinfo"), controllers);
}

bool IsDelegated(const fs::path& own) {
  const auto marked = [&](const char* name) {
    return ::getxattr(own.c_str(), name, nullptr, 0) > 0;
  };
  return own.filename() == kHostLeaf || marked("user.delegate") || marked("trusted.delegate");
}

fs::path ParentForCalls(const CgroupPlace& own) {
  const bool leaf = own.version == CgroupVersion::kV2 && own.path.filename() == kHostLeaf;
  return leaf ? own.path.parent_path() : own.path;
}

Status OpenToChildren(const CgroupPlace& own) {
  if (own.version == CgroupVersion::kV1) return {};
  const fs::path parent = ParentForCalls(own);
  const fs::path control = parent / "cgroup.subtree_control";
  const std::string offered = ReadControl(parent / "cgroup.controllers");
  const std::string enabled = ReadControl(control);
  std::vector<std::string> changes;
  for (const std::string& controller : own.controllers) {
    if (!Contains(Split(offered, ' '), controller)) {
      // A cgroup that was not handed over lacks controllers too, and then that is the cause.
      if (::faccessat(AT_FDCWD, control.c_str(), W_OK, AT_EACCESS) != 0) {
        return CannotWrite(control, errno);
      }
      return Fail(Code::kSandboxUnavailable, "the ", controller, " controller is not delegated to ",
                  parent, "; have whatever made that cgroup pass the controller on");
    }
    if (!Contains(Split(enabled, ' '), controller)) changes.push_back("+" + controller);
  }
  if (changes.empty()) return {};

  std::error_code ignored;
  const bool is_root = !fs::exists(parent / "cgroup.type", ignored);  // It alone may have both.
  if (!is_root) TRY(MoveMembersToLeaf(parent));
  if (const int error = WriteControl(control, Join(changes, " "))) {
    return CannotWrite(control, error);
  }
  return {};
}

Status ApplyLimits(const CgroupPlace& place, const ResourceLimits& limits) {
  for (const auto& [file, value, optional] : CgroupSettings(place, limits, MachineHasSwap())) {
    const int error = WriteControl(place.path / file, value);
    if (error == 0 || (error == ENOENT && optional)) continue;
    if (file == "cpu.cfs_quota_us" && IsUnderStricterQuota(place.path, LeadingNumber(value))) {
      continue;
    }
    return CannotWrite(place.path / file, error);
  }
  return {};
}

bool SawOutOfMemory(const CgroupPlace& place) {
  const bool v2 = place.version == CgroupVersion::kV2;
  return KeyedNumber(place.path / (v2 ? "memory.events" : "memory.oom_control"), "oom_kill") > 0;
}

std::int64_t MemoryLimitHits(const CgroupPlace& place) {
  if (place.version == CgroupVersion::kV2)
    return KeyedNumber(place.path / "memory.events.local", "oom");
  return LeadingNumber(ReadControl(place.path / "memory.failcnt")) +
         LeadingNumber(ReadControl(place.path / "memory.memsw.failcnt"));
}

void KillMembers(const fs::path& cgroup) {
  if (WriteControl(cgroup / "cgroup.kill", "1") == 0) return;
  WriteControl(cgroup / "pids.max", "0");  // Or forks could keep ahead of this.
  constexpr size_t kAtOnce = 128;
  std::vector<std::pair<pid_t, Fd>> pinned;
  for (const pid_t pid : Members(cgroup)) {
    if (pinned.size() == kAtOnce) break;
    pinned.emplace_back(pid, static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  }
  // A number that is still listed after it was pinned has not gone to some other process.
  const std::set<pid_t> members = Members(cgroup);
  for (const auto& [pid, pidfd] : pinned) {
    if (members.contains(pid)) ::syscall(SYS_pidfd_send_signal, pidfd.get(), SIGKILL, nullptr, 0);
  }
}

Result<OwnedCgroup> OwnedCgroup::Make(const fs::path& parent) {
  // Until it is locked, an engine that is just starting can take it for abandoned.
  for (int attempt = 0; attempt < 8; ++attempt) {
    fs::path path = parent / Cat(kCallCgroupPrefix, RandomHex(8));
    if (::mkdir(path.c_str(), 0755) != 0) break;
    Fd lock = LockCgroup(path);
    if (lock && ::access(path.c_str(), F_OK) == 0) return OwnedCgroup(path, std::move(lock));
    const int error = errno;
    ::rmdir(path.c_str());
    errno = error;
  }
  return CannotWrite(parent, errno);
}

std::vector<OwnedCgroup> OwnedCgroup::Abandoned(const fs::path& parent) {
  std::vector<OwnedCgroup> abandoned;
  for (const fs::path& child : ChildCgroups(parent)) {
    if (!child.filename().native().starts_with(kCallCgroupPrefix)) continue;
    if (Fd lock = LockCgroup(child)) abandoned.push_back(OwnedCgroup(child, std::move(lock)));
  }
  return abandoned;
}

Result<Fd> OwnedCgroup::OpenEntry(CgroupVersion version) const {
  // Moving one thread spares the kernel a lock that takes milliseconds to get.
  const fs::path file = path_ / (version == CgroupVersion::kV1 ? "tasks" : "cgroup.procs");
  Fd entry(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
  if (!entry) return FailErrno(Code::kSandboxUnavailable, "cannot open ", file);
  return entry;
}

bool OwnedCgroup::Remove() const { return RemoveCgroupTree(path_); }

}  // namespace paddock
