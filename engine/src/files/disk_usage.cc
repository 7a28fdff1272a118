#include "engine/src/files/disk_usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <memory>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "engine/src/files/text.h"
#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/policy/no_links.h"

namespace paddock {
namespace {

// Depth first, without recursion, and with a bounded number of descriptors however deep it goes.
class UsageWalk {
 public:
  explicit UsageWalk(std::stop_token stop) : stop_(std::move(stop)) {}

  void Add(const fs::path& root) {
    Enter(OpenWithoutLinks(root, O_NOFOLLOW));
    while (!levels_.empty()) {
      Level& level = levels_.back();
      if (level.pending.empty() || stop_.stop_requested()) {
        Leave();
        continue;
      }
      Fd next = OpenDirectory(level.directory, level.pending.back().c_str());
      level.pending.pop_back();
      Enter(std::move(next));
    }
  }

  std::int64_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kOpenLevels = 64;  // Deeper ones are found again through "..".
  static constexpr mode_t kReadable = S_IRUSR | S_IXUSR;
  using Inode = std::pair<dev_t, ino_t>;

  struct Level {
    Fd directory;  // O_PATH.
    Inode inode;
    std::optional<mode_t> closed_as;   // Its own mode, if it had to be opened.
    std::vector<std::string> pending;  // Its subdirectories.
  };

  static Fd OpenDirectory(const Fd& parent, const char* name) {
    return Fd(::openat(parent.get(), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }

  static std::optional<struct stat> StatusOf(const Fd& file) {
    struct stat status{};
    return ::fstat(file.get(), &status) == 0 ? std::optional(status) : std::nullopt;
  }

  static bool SetMode(const Fd& directory, mode_t mode) {
    return ::chmod(Cat("/proc/self/fd/", directory.get()).c_str(), mode) == 0;
  }

  static Fd OpenToList(const Fd& directory) {
    return Fd(::openat(directory.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  }

  void Count(const struct stat& status) {
    const bool named_twice = status.st_nlink > 1 && !S_ISDIR(status.st_mode);
    if (named_twice && !linked_.emplace(status.st_dev, status.st_ino).second) return;
    bytes_ += std::max<std::int64_t>(status.st_blocks, 1) * 512;
  }

  void Enter(Fd directory) {
    const std::optional<struct stat> status = StatusOf(directory);
    if (!status || !S_ISDIR(status->st_mode)) return;
    Count(*status);
    Level level{std::move(directory), {status->st_dev, status->st_ino}};
    Fd listing = OpenToList(level.directory);
    if (const mode_t mode = status->st_mode & ALLPERMS;
        !listing && errno == EACCES && SetMode(level.directory, mode | kReadable)) {
      level.closed_as = mode;
      listing = OpenToList(level.directory);
    }
    if (!listing && !level.closed_as) return;
    List(std::move(listing), level);
    if (levels_.size() > kOpenLevels) levels_.back().directory.Reset();
    levels_.push_back(std::move(level));
  }

  void List(Fd listing, Level& level) {
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> stream(::fdopendir(listing.get()), close);
    if (!stream) return;
    const int directory = listing.Release();
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    while (const dirent* const entry = ::readdir(stream.get())) {
      if (stop_.stop_requested()) return;
      const std::string_view name = entry->d_name;
      struct stat status{};
      if (name == "." || name == ".." ||
          ::fstatat(directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        continue;
      }
      if (S_ISDIR(status.st_mode)) {
        level.pending.emplace_back(name);
      } else {
        Count(status);
      }
    }
  }

  void Leave() {
    const Level level = std::move(levels_.back());
    levels_.pop_back();
    if (!levels_.empty() && !levels_.back().directory) {
      Fd above = OpenDirectory(level.directory, "..");
      // If it has been moved meanwhile, the rest of that level is left to the next measure.
      const auto status = StatusOf(above);
      if (status && Inode(status->st_dev, status->st_ino) == levels_.back().inode)
        levels_.back().directory = std::move(above);
    }
    if (!level.closed_as) return;
    const auto now = StatusOf(level.directory);
    if (now && (now->st_mode & ALLPERMS) == (*level.closed_as | kReadable))
      SetMode(level.directory, *level.closed_as);
  }

  const std::stop_token stop_;
  std::vector<Level> levels_;
  std::set<Inode> linked_;
  std::int64_t bytes_ = 0;
};

std::istringstream ProcText(const fs::path& file) {
  return std::istringstream(ReadFile(file, 1 << 20).value_or(""));
}

}  // namespace

std::int64_t MeasureDiskUsage(std::vector<fs::path> roots, const std::stop_token& stop) {
  std::ranges::sort(roots);  // Each then comes just before those within it.
  UsageWalk walk(stop);
  fs::path last;
  for (const fs::path& root : roots) {
    if (IsWithin(root, last)) continue;
    walk.Add(root);
    last = root;
  }
  return walk.bytes();
}

std::int64_t BytesWrittenByTree(pid_t root) {
  std::int64_t total = 0;
  std::vector<pid_t> tree = {root};
  for (size_t next = 0; next < tree.size(); ++next) {
    const fs::path process = Cat("/proc/", tree[next]);
    std::istringstream counts = ProcText(process / "io");  // With the children that it has reaped.
    std::string name;
    for (std::int64_t count = 0; counts >> name >> count;) {
      if (name == "write_bytes:") total += count;
    }
    std::error_code error;
    for (fs::directory_iterator thread(process / "task", error), end; thread != end;
         thread.increment(error)) {
      std::istringstream children = ProcText(thread->path() / "children");
      for (pid_t child = 0; children >> child;) tree.push_back(child);
    }
  }
  return total;
}

std::int64_t FreedByRemoving(const Location& place) {
  if (!place.status) return 0;
  return std::min<std::int64_t>(place.status->st_size, place.status->st_blocks * 512);
}

Status DiskRoom::Admit(std::int64_t growth) const {
  if (growth <= 0 || growth <= bytes) return {};
  return Fail(Code::kDiskLimit, "there is no room for ",
              Counted(static_cast<size_t>(growth), "more byte"),
              ", so nothing was changed: ", usage, "; delete files to make room");
}

}  // namespace paddock
