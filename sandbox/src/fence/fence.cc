#include "sandbox/src/fence/fence.h"

#include <fcntl.h>

#include <set>

#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "sandbox/src/fence/replace.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/private_files.h"

namespace paddock {
namespace {

std::string Shown(const Location& place) { return Printable(place.path.native()); }

tl::unexpected<Error> NoSuchFile(const Location& place) {
  return Fail(Code::kNotFound, Shown(place), " does not exist",
              place.links.empty() ? ""
                                  : Cat(" (reached through the link ",
                                        Printable(place.links.back().native()), ")"));
}

tl::unexpected<Error> NotRegular(const Location& place) {
  const mode_t mode = place.status->st_mode;
  const char* kind = "a device";
  if (S_ISDIR(mode)) kind = "a directory";
  if (S_ISFIFO(mode)) kind = "a FIFO (named pipe)";
  if (S_ISSOCK(mode)) kind = "a socket";
  if (S_ISLNK(mode)) kind = "a symbolic link";
  return Fail(Code::kNotText, Shown(place), " is ", kind, ", not a regular file; use bash for it");
}

// Waits for one byte for each path, of a file that commands cannot open and so cannot hold against
// the engine. A lock of this kind works between threads as between processes, and dies with its
// holder. All take their bytes in one order, so that no two wait for each other.
Result<Fd> LockForEditing(const fs::path& state, const std::vector<PathIntent>& intents,
                          const View& view) {
  const fs::path name = state / "edits.lock";
  Fd file(::open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) return FailErrno(Code::kIoError, "cannot open ", name);
  std::set<off_t> bytes;
  for (const PathIntent& intent : intents) {
    const fs::path path = view.OnHost(Locate(intent.path, intent.last_link(), view).path);
    bytes.insert(static_cast<off_t>(std::hash<std::string>{}(path.native()) % (1U << 30U)));
  }
  for (const off_t byte : bytes) {
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (::fcntl(file.get(), F_OFD_SETLKW, &range) != 0) {
      if (errno != EINTR) return FailErrno(Code::kIoError, "cannot lock ", name);
    }
  }
  return file;
}

}  // namespace

bool FileToolsMayRead(const Confinement& confinement, const fs::path& path) {
  if (confinement.mode == Mode::kDangerFullAccess) return true;
  return AccessAt(confinement, path) != Access::kHidden &&
         (confinement.isolated || IsWithinAny(path, confinement.readable) ||
          IsWithinAny(path, confinement.writable) ||
          IsWithin(path, "/usr"));  // For headers and libraries.
}

Permit::~Permit() {
  // Closing is not enough if the host has forked meanwhile.
  struct flock all = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
  if (lock_) ::fcntl(lock_.get(), F_OFD_SETLK, &all);
}

Status Permit::Commit(const std::vector<Change>& changes) const {
  std::vector<Replacement> replacements;
  replacements.reserve(changes.size());
  for (const auto& [place, bytes, like] : changes) {
    replacements.push_back(
        {places_[place], bytes, like ? &places_[*like] : nullptr, !directory_writable_[place]});
  }
  const std::optional<ReplacementFailure> failure = ReplaceFiles(replacements);
  if (!failure) return {};
  const Replacement& failed = replacements[failure->index];
  std::string_view outcome = changes.size() > 1 ? ". No file was changed." : "";
  if (!failure->undone) outcome = ". Earlier changes could not all be undone; check each file.";
  return Fail(Code::kIoError, failed.bytes ? "cannot write " : "cannot delete ",
              Shown(failed.place), ": ", ErrnoText(failure->error), outcome);
}

Status Permit::Append(size_t place, std::string_view bytes) const {
  const int error = AppendToFile(places_[place], bytes);
  if (error == 0) return {};
  return Fail(Code::kIoError, "cannot write ", Shown(places_[place]), ": ", ErrnoText(error));
}

Result<Fence> Fence::Create(const Confinement& confinement, fs::path state) {
  Fence fence;
  fence.state_ = std::move(state);
  fence.tmpdir_ = std::make_shared<TmpdirName>(confinement);
  Confinement& kept = fence.confinement_ = confinement;
  if (confinement.mode == Mode::kDangerFullAccess) return fence;
  const Location workspace = Locate(confinement.workspace, LastLink::kFollow);
  if (!workspace.links.empty() || !workspace.status) {
    return Fail(Code::kRootChanged, "the workspace ", Printable(confinement.workspace.native()),
                " is gone or now leads elsewhere; put it back, or start a new session");
  }
  TRY(KeepRoots(confinement.writable, kept.writable));
  TRY(KeepRoots(confinement.readable, kept.readable));
  RestorePrivateDirectories(confinement);
  fence.view_ = ViewOf(confinement);
  fence.KeepBarred(confinement.protect, kept.protect);
  fence.KeepBarred(confinement.hide, kept.hide);
  std::ranges::move(PrivateSettings(confinement), std::back_inserter(kept.hide));
  return fence;
}

Status Fence::KeepRoots(const std::vector<fs::path>& roots, std::vector<fs::path>& kept) {
  kept.clear();
  for (const fs::path& root : roots) {
    const Location place = Locate(root, LastLink::kFollow);
    if (!place.links.empty()) {
      return Fail(Code::kRootChanged, "the root ", Printable(root.native()), " now leads to ",
                  Shown(place), "; put it back, or revoke its grant");
    }
    if (place.status) kept.push_back(root);
  }
  return {};
}

void Fence::KeepBarred(const std::vector<fs::path>& paths, std::vector<fs::path>& kept) {
  kept.clear();
  for (const fs::path& path : paths) {
    const Location place = Locate(path, LastLink::kFollow);
    // What cannot be looked at may well exist.
    const bool unknown = place.error != 0 && place.error != ENOTDIR && place.error != ELOOP;
    if (place.status || unknown) kept.push_back(place.path);
    pinned_links_.insert(pinned_links_.end(), place.links.begin(), place.links.end());
  }
}

bool Fence::Writable(const fs::path& path) const {
  return AccessAt(confinement_, path) == Access::kWrite && !Contains(pinned_links_, path);
}

bool Fence::InState(const Location& place) const {
  if (place.status && S_ISDIR(place.status->st_mode)) return false;
  return place.path.parent_path() == state_ || (place.status && IsStateFile(*place.status, state_));
}

Status Fence::CheckUsable(const Location& place) const {
  if (place.kernel_files) {
    return Fail(Code::kNotReadable, Shown(place), " is in /proc, /sys or a like filesystem, where ",
                "the file tools never go; use bash for it");
  }
  if (place.error == ENOENT) return NoSuchFile(place);
  if (place.error != 0) {
    return Fail(place.error == ENOTDIR ? Code::kNotFound : Code::kIoError, "cannot reach ",
                Shown(place), ": ", ErrnoText(place.error));
  }
  if (InState(place)) {
    return Fail(Code::kNotReadable, Shown(place),
                " belongs to the session log, which the file tools never touch");
  }
  if (!place.status) return {};
  const mode_t mode = place.status->st_mode;
  if (S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode)) return {};
  return NotRegular(place);
}

Result<Location> Fence::Find(const fs::path& path, LastLink last_link) const {
  Location place = Locate(path, last_link, view_);
  if (!FileToolsMayRead(confinement_, place.path)) {
    const bool hidden = AccessAt(confinement_, place.path) == Access::kHidden;
    return Fail(Code::kNotReadable, Printable(path.native()),
                hidden ? " is hidden by the sandbox's policy"
                       : " leads outside the workspace and the other paths that the file tools may "
                         "read; bash can read there");
  }
  TRY(CheckUsable(place));
  if (!place.status) return NoSuchFile(place);
  return place;
}

Status Fence::CheckChangeable(const Location& place, const PathIntent& intent) const {
  const bool removing = intent.kind == PathIntent::Kind::kRemove;
  if (!removing && place.error == ENOENT) {
    return Fail(Code::kNotText, Printable(intent.path.native()),
                " names a directory; name a file in it");
  }
  TRY(CheckUsable(place));
  if (removing && !place.status) return NoSuchFile(place);
  if (place.status && S_ISDIR(place.status->st_mode)) return NotRegular(place);
  return {};
}

Result<std::variant<std::vector<Denial>, Permit>> Fence::Request(
    const std::vector<PathIntent>& intents) const {
  Permit permit(TRY(LockForEditing(state_, intents, view_)));
  std::vector<Denial> denials;
  for (const PathIntent& intent : intents) {
    // It is found again under the lock, since the last holder will have replaced the file.
    const Location& place =
        permit.places_.emplace_back(Locate(intent.path, intent.last_link(), view_));
    const bool directory_writable = Writable(place.path.parent_path());
    permit.directory_writable_.push_back(directory_writable);
    const bool changes_directory = intent.kind != PathIntent::Kind::kWrite || !place.status;
    if (Writable(place.path) && (directory_writable || !changes_directory)) continue;
    const Op write = changes_directory ? Op::kCreate : Op::kWrite;
    const Denial denial{intent.kind == PathIntent::Kind::kRemove ? Op::kRemove : write, place.path};
    if (!Contains(denials, denial)) denials.push_back(denial);
  }
  if (!denials.empty()) return denials;
  for (size_t i = 0; i < intents.size(); ++i) TRY(CheckChangeable(permit.places_[i], intents[i]));
  return permit;
}

Result<Permit> Fence::RequestExactly(const fs::path& path) const {
  if (!Writable(path)) return Fail(Code::kFsSandboxDenied, "the sandbox's policy protects it");
  Permit permit(TRY(LockForEditing(state_, {{path, PathIntent::Kind::kCreate}}, view_)));
  const Location& place = permit.places_.emplace_back(Locate(path, LastLink::kKeep, view_));
  if (!place.links.empty() || place.path != path)
    return Fail(Code::kRootChanged, "there is a link on the way to it");
  TRY(CheckUsable(place));
  permit.directory_writable_.push_back(Writable(path.parent_path()));
  return permit;
}

Result<Fd> OpenToRead(const Location& place) {
  if (!place.status) return NoSuchFile(place);
  if (!S_ISREG(place.status->st_mode)) return NotRegular(place);
  const std::string shown = Shown(place);
  Fd file = Reopen(place, O_RDONLY);
  if (!file) return FailErrno(Code::kIoError, "cannot read ", shown);
  return file;
}

}  // namespace paddock
