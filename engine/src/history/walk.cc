#include "engine/src/history/walk.h"

#include <dirent.h>
#include <fcntl.h>

#include "sandbox/src/policy/no_links.h"

namespace paddock {
namespace {

class WorkspaceWalk {
 public:
  WorkspaceWalk(const WalkPlan& plan, SnapshotReader& previous, SnapshotWriter& next)
      : plan_(plan), previous_(previous), next_(next) {}

  // `path_` is that of `name` in `parent`.
  Status Visit(int parent, const char* name) {
    if (plan_.stop.stop_requested()) return Fail(Code::kEngineClosed, "it was stopped");
    const Sighting known = TakeKnown();
    Sighting seen = Glance(parent, name);
    if (seen.kind == PathKind::kDirectory && !seen.omitted)
      return VisitDirectory(parent, name, seen, known);
    if (HasContent(seen)) {
      seen = StillHolds(known, seen) ? known : plan_.reader.Read(parent, name, seen, plan_.keep);
    }
    if (seen.IsOmitted(Omission::kUnstable)) {  // Most writers are done in a moment.
      seen = Glance(parent, name);
      if (seen.kind == PathKind::kDirectory && !seen.omitted)
        return VisitDirectory(parent, name, seen, known);
      if (HasContent(seen)) seen = plan_.reader.Read(parent, name, seen, plan_.keep);
    }
    return seen.kind == PathKind::kAbsent ? Status() : next_.Add(path_, seen);
  }

 private:
  static bool HasContent(const Sighting& seen) {
    return !seen.omitted && (seen.kind == PathKind::kFile || seen.kind == PathKind::kLink);
  }

  Sighting TakeKnown() {
    for (; !previous_.done() && previous_.path() != path_; previous_.Next()) {
      if (!ComesBefore(previous_.path(), path_)) return {};
    }
    if (previous_.done()) return {};
    const Sighting known = previous_.sighting();
    previous_.Next();
    return known;
  }

  Sighting Glance(int parent, const char* name) const {
    struct stat status{};
    if (::fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      return path_.empty() ? Sighting::Of(status) : plan_.reader.Glance(path_, status);
    if (errno == ENOENT) return {};
    return Sighting{.kind = PathKind::kUnknown}.Omitted(Omission::kUnreadable);
  }

  bool StillHolds(const Sighting& known, const Sighting& seen) const {
    if (known.racy || !known.Untouched(seen)) return false;
    return !known.omitted || (known.why == Omission::kNoRoom && !plan_.fits(known.size));
  }

  Status VisitDirectory(int parent, const char* name, const Sighting& seen, const Sighting& known) {
    if (plan_.only != nullptr && known.kind == seen.kind && known.inode == seen.inode &&
        known.mode == seen.mode && !known.omitted && !plan_.only->ReachesInto(path_) &&
        !plan_.only->Covers(path_)) {
      return CarryOver(seen);
    }
    const Fd directory(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!directory && errno == ENOENT) return {};
    if (!directory && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
      return FailErrno(Code::kIoError, "cannot walk the workspace");
    std::string listing;
    if (!directory || !MayEnter(directory, seen) || !List(directory, listing))
      return CarryOver(seen.Omitted(Omission::kUnreadable));
    TRY(next_.Add(path_, seen));

    std::vector<std::string_view> names = Split(listing, '\0');
    names.pop_back();
    std::ranges::sort(names);
    // One that is renamed over while the directory is read can be listed twice.
    names.erase(std::ranges::unique(names).begin(), names.end());
    const size_t length = path_.size();
    for (const std::string_view inner : names) {
      path_.resize(length);
      if (length > 0) path_ += '/';
      path_ += inner;
      TRY(Visit(directory.get(), inner.data()));  // NOLINT(*-data-usage): a NUL follows each.
    }
    return {};
  }

  static bool MayEnter(const Fd& directory, const Sighting& seen) {
    return (seen.mode & 0111) == 0111 || ::faccessat(directory.get(), ".", X_OK, AT_EACCESS) == 0;
  }

  // Appends each name and a NUL. It spares the three system calls that opendir adds.
  bool List(const Fd& directory, std::string& listing) {
    while (const ssize_t size = ::getdents64(directory.get(), entries_.data(), entries_.size())) {
      if (size < 0) return errno == ENOENT;
      for (ssize_t at = 0; at < size;) {
        const auto* const entry = reinterpret_cast<const dirent64*>(entries_.data() + at);
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") listing.append(name).push_back('\0');
        at += entry->d_reclen;
      }
    }
    return true;
  }

  // For a directory that is not entered: it is taken to hold what it did.
  Status CarryOver(const Sighting& directory) {
    TRY(next_.Add(path_, directory));
    for (; !previous_.done() && LiesBeneath(previous_.path(), path_); previous_.Next())
      TRY(next_.Add(previous_.path(), previous_.sighting()));
    return {};
  }

  const WalkPlan& plan_;
  SnapshotReader& previous_;
  SnapshotWriter& next_;
  std::string path_;
  std::vector<char> entries_ = std::vector<char>(32 << 10);
};

}  // namespace

Status WalkWorkspace(const WalkPlan& plan, SnapshotReader& previous, SnapshotWriter& next) {
  const fs::path& workspace = plan.reader.workspace();
  const Fd parent = OpenWithoutLinks(workspace.parent_path());
  if (!parent && errno == ENOENT) return {};
  if (!parent) return FailErrno(Code::kNotReadable, "cannot reach the workspace ", workspace);
  const fs::path name = workspace.has_filename() ? workspace.filename() : ".";
  TRY(WorkspaceWalk(plan, previous, next).Visit(parent.get(), name.c_str()));
  // The last file may have been cut short.
  if (plan.stop.stop_requested()) return Fail(Code::kEngineClosed, "it was stopped");
  return previous.status();
}

}  // namespace paddock
