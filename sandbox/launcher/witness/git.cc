#include "sandbox/launcher/witness/git.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <utility>

#include "sandbox/launcher/system.h"
#include "sandbox/src/policy/git_changes.h"
#include "sandbox/src/policy/git_config.h"

namespace paddock::launcher {
namespace {

// `handle` is an O_PATH descriptor, for whatever the command has put in a file's place.
std::optional<std::string> ReadRegularFile(const Fd& handle) {
  struct stat status{};
  if (::fstat(handle.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      std::cmp_greater(status.st_size, kMaxGitConfigBytes)) {
    return std::nullopt;
  }
  const Fd file(::open(OwnPath(handle.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string bytes(status.st_size, '\0');
  if (::pread(file.get(), bytes.data(), bytes.size(), 0) != status.st_size) return std::nullopt;
  return bytes;
}

// Whether a command could decide what git finds at a remote's `path`: by writing there, or by
// replacing a directory or a link on the way.
bool CouldPlant(const Plan& plan, const std::string& path) {
  std::string_view rest = path;
  std::string here = path.starts_with('/') ? "/" : plan.workspace;
  for (; rest.starts_with("../"); rest.remove_prefix(3)) here = ParentOf(here);
  const std::string whole = Beneath(here, rest);
  const auto open_to_commands = [&](const std::string& step) {
    std::array<char, PATH_MAX> real{};
    if (::realpath(step.c_str(), real.data()) == nullptr) return errno != ENOENT;
    return RuleAt(plan.rules, real.data()).access != Access::kRead || Holds("/proc", real.data());
  };
  for (size_t end = whole.find('/', 1); end != std::string::npos; end = whole.find('/', end + 1)) {
    if (open_to_commands(whole.substr(0, end))) return true;
  }
  // Git tries these endings too.
  return open_to_commands(whole) || open_to_commands(whole + "/.git") ||
         open_to_commands(whole + ".git");
}

// Opens the file behind the mount, if it is still the one that `mounted` shows and has no other
// name. The lock is against other launchers.
Fd OpenForAmending(const Fd& mounted) {
  struct stat seen{};
  struct stat held{};
  if (::fstat(mounted.get(), &seen) != 0 || ::fstat(kGitConfigFd, &held) != 0 ||
      seen.st_dev != held.st_dev || seen.st_ino != held.st_ino || held.st_nlink != 1) {
    return {};
  }
  Fd file(::open(OwnPath(kGitConfigFd).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : Fd();
}

// Blank lines cover the old text's end until it is cut off, so that the two are never read as one.
bool Overwrite(const Fd& file, std::string text, size_t old_size) {
  const auto size = static_cast<off_t>(text.size());
  text.resize(std::max(text.size(), old_size), '\n');
  return std::cmp_equal(::pwrite(file.get(), text.data(), text.size(), 0), text.size()) &&
         ::ftruncate(file.get(), size) == 0;
}

// Writes in place, since a rename would detach the mount from every running command.
bool Amend(const Plan& plan, const Fd& mounted, const std::string& after) {
  const Fd file = OpenForAmending(mounted);
  const std::optional<std::string> before = file ? ReadRegularFile(mounted) : std::nullopt;
  const auto could_plant = [&](const std::string& path) { return CouldPlant(plan, path); };
  if (!before || !IsRoutineGitChange(*before, after, could_plant)) return false;
  if (Overwrite(file, after, before->size())) return true;
  Overwrite(file, *before, 0);  // The disk is full.
  return false;
}

}  // namespace

void OpenGitConfig(const Plan& plan) {
  if (plan.git_config.empty()) return;
  if (const Fd file = OpenWithoutLinks(plan.git_config)) ::dup2(file.get(), kGitConfigFd);
}

bool CommitLockFile(const Plan& plan, const std::string& from, const std::string& to) {
  if (from != to + ".lock" || RuleAt(plan.rules, to).access != Access::kRead) return false;
  // The command can go on writing to the lock file, so only this copy is judged and written.
  const std::optional<std::string> after = ReadRegularFile(OpenWithoutLinks(from));
  const Fd mounted = OpenWithoutLinks(to);
  if (!after) return false;
  const bool done =
      after == ReadRegularFile(mounted) || (to == plan.git_config && Amend(plan, mounted, *after));
  // The launcher has the command's own mounts, so it can remove nothing that the command could not.
  if (done) ::unlink(from.c_str());
  return done;
}

}  // namespace paddock::launcher
