#include "engine/src/history/workspace_reader.h"

#include <fcntl.h>

#include <climits>

#include "events/src/base/crypto.h"
#include "sandbox/launcher/journal.h"
#include "sandbox/src/policy/no_links.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

using launcher::Nanoseconds;

constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;
constexpr size_t kLongestDirectory = 3500;  // The kernel takes no path much longer.

// Files are stamped by the coarse clock, and some filesystems round that down to 10 ms or to 2 s.
bool IsWithinTick(std::int64_t ctime_ns) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  const bool whole_seconds = ctime_ns % kNanosecondsPerSecond == 0;
  return ctime_ns >= Nanoseconds(now) - (whole_seconds ? 2 * kNanosecondsPerSecond : 10'000'000);
}

}  // namespace

Sighting Sighting::Of(const struct stat& status) {
  Sighting seen{.inode = status.st_ino,
                .ctime_ns = Nanoseconds(status.st_ctim),
                .mode = static_cast<std::uint16_t>(status.st_mode & ALLPERMS),
                .kind = PathKind::kDirectory};
  if (S_ISDIR(status.st_mode)) return seen;
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
    seen.kind = PathKind::kOther;
    return seen.Omitted(Omission::kSpecial);
  }
  seen.kind = S_ISREG(status.st_mode) ? PathKind::kFile : PathKind::kLink;
  if (seen.kind == PathKind::kLink) seen.mode = 0;
  seen.size = status.st_size;
  seen.mtime_ns = Nanoseconds(status.st_mtim);
  return seen;
}

bool Sighting::Untouched(const Sighting& other) const {
  return ctime_ns == other.ctime_ns && inode == other.inode && mtime_ns == other.mtime_ns &&
         size == other.size && kind == other.kind && mode == other.mode;
}

Sighting Sighting::Omitted(Omission reason) const {
  Sighting copy = *this;
  copy.omitted = true;
  copy.why = reason;
  return copy;
}

PathState Sighting::State() const {
  PathState state{.kind = kind, .mode = mode, .size = size, .digest = UnpackDigest(digest)};
  if (omitted) state.not_kept = why;
  if (state.digest.empty() && (kind == PathKind::kFile || kind == PathKind::kLink))
    state.stamp = Sha256({Cat(inode, ' ', size, ' ', mtime_ns, ' ', ctime_ns)}).substr(0, 16);
  return state;
}

WorkspaceReader::WorkspaceReader(const Log& log, const Settings& settings,
                                 const SessionPolicy& session, std::stop_token stop)
    : log_(log),
      config_(settings.config().history),
      workspace_(session.site().workspace),
      stop_(std::move(stop)) {
  Confinement rules = FileRules(Mode::kReadOnly, session.site(), session.roots());
  rules.protect.clear();
  rules.hide.insert(rules.hide.end(), {"/proc", "/sys", "/dev"});
  for (const fs::path& path : WithLinksFollowed(std::move(rules)).hide) {
    if (path != workspace_ && IsWithin(path, workspace_))
      hidden_.push_back(path.lexically_relative(workspace_));
  }
  std::ranges::sort(hidden_);
}

std::string WorkspaceReader::RulesDigest() const {
  const std::string_view apart("\0", 1);
  return Sha256({workspace_.native(), Join(hidden_, apart), Join(config_.exclude, apart),
                 Cat(config_.max_file_mb)});
}

std::optional<Omission> WorkspaceReader::RuleFor(const std::string& path, bool directory) const {
  if (std::ranges::binary_search(hidden_, path)) return Omission::kHidden;
  if (exclusions_.Take(path, directory)) return Omission::kExcluded;
  if (directory &&
      (path.size() > kLongestDirectory || std::ranges::count(path, '/') >= kDeepestDirectory)) {
    return Omission::kTooDeep;
  }
  return std::nullopt;
}

Sighting WorkspaceReader::Glance(const std::string& path, const struct stat& status) const {
  const Sighting seen = Sighting::Of(status);
  const bool directory = seen.kind == PathKind::kDirectory;
  if (const std::optional<Omission> rule = RuleFor(path, directory)) {
    if (directory) return Sighting{.kind = seen.kind}.Omitted(*rule);
    Sighting left_out = seen.Omitted(*rule);
    if (rule == Omission::kHidden) left_out.size = 0;
    return left_out;
  }
  const bool large = seen.kind == PathKind::kFile && seen.size > config_.max_file_mb << 20;
  return large ? seen.Omitted(Omission::kTooLarge) : seen;
}

Sighting WorkspaceReader::Read(int directory, const char* name, const Sighting& glanced,
                               const ContentKeeper& keep) const {
  const bool racy = IsWithinTick(glanced.ctime_ns);
  Sighting seen = ReadContent(directory, name, glanced, keep);
  struct stat status{};
  if (::fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !Sighting::Of(status).Untouched(glanced)) {
    seen = glanced.Omitted(Omission::kUnstable);
  }
  seen.racy = racy;
  return seen;
}

Sighting WorkspaceReader::ReadContent(int directory, const char* name, const Sighting& glanced,
                                      const ContentKeeper& keep) const {
  buffer_.resize(128 << 10);
  Fd file;
  if (glanced.kind == PathKind::kFile) {
    file.Reset(
        ::openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) return glanced.Omitted(Omission::kUnreadable);
    if (!Sighting::Of(status).Untouched(glanced)) return glanced.Omitted(Omission::kUnstable);
  }
  const ContentSource source = [&](const ByteSink& sink) -> Status {
    for (std::int64_t done = 0; done < glanced.size;) {
      const size_t most = std::min(std::ssize(buffer_), glanced.size - done);
      const ssize_t size = file ? ::pread(file.get(), buffer_.data(), most, done)
                                : ::readlinkat(directory, name, buffer_.data(), PATH_MAX);
      if (size <= 0 || stop_.stop_requested()) return Fail(Code::kNotReadable, "cannot read it");
      TRY(sink({buffer_.data(), static_cast<size_t>(size)}));
      done = file ? done + size : glanced.size;
    }
    return {};
  };
  Sha256Stream hash;
  const Status read = source([&](std::string_view bytes) {
    hash.Add(bytes);
    return Status();
  });
  if (!read) return glanced.Omitted(Omission::kUnreadable);
  const std::string digest = ContentDigest(log_, hash.Finish());
  const std::optional<Omission> omission = keep ? keep(digest, glanced.size, source) : std::nullopt;
  Sighting seen = omission ? glanced.Omitted(*omission) : glanced;
  if (omission != Omission::kUnstable) seen.digest = PackDigest(digest);
  return seen;
}

PathState WorkspaceReader::StateOf(std::string_view path) const {
  PathState unreadable{.not_kept = Omission::kUnreadable};
  Fd directory = OpenWithoutLinks(workspace_);
  for (size_t start = 0;;) {
    const size_t end = path.find('/', start);
    const std::string reached(path.substr(0, end));
    const char* const name = reached.c_str() + start;
    struct stat status{};
    if (std::string_view(name) == ".." || *name == '\0') return unreadable;
    if (::fstatat(directory.get(), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      return errno == ENOENT ? PathState{.kind = PathKind::kAbsent} : unreadable;
    const Sighting seen = Glance(reached, status);
    const bool is_directory = seen.kind == PathKind::kDirectory;
    if (end == std::string_view::npos) {
      if (seen.omitted) return seen.State();
      if (!is_directory) return Read(directory.get(), name, seen, nullptr).State();
      const bool open = ::faccessat(directory.get(), name, R_OK | X_OK, AT_EACCESS) == 0;
      return (open ? seen : seen.Omitted(Omission::kUnreadable)).State();
    }
    if (!is_directory) return {.kind = PathKind::kAbsent};
    if (seen.omitted) return {.not_kept = seen.why};
    directory = Fd(::openat(directory.get(), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    start = end + 1;
  }
}

}  // namespace paddock
