#include "engine/src/sessions/host_files.h"

#include <fcntl.h>

#include <limits>
#include <set>

#include <paddock/text.h>

#include "engine/src/model/header.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/locks.h"
#include "events/src/base/io.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

std::string AsGiven(const fs::path& path) { return Printable(FirstChars(path.native(), 300)); }

tl::unexpected<Error> Unchangeable(const fs::path& path) {
  return Fail(Code::kFsSandboxDenied, AsGiven(path), " is protected by the sandbox's policy");
}

FileEntry EntryOf(std::string name, const struct stat& status) {
  // A command can set any time at all.
  constexpr std::int64_t kFarthestS = (std::numeric_limits<std::int64_t>::max() / 1000) - 1;
  const auto seconds = std::clamp<std::int64_t>(status.st_mtim.tv_sec, -kFarthestS, kFarthestS);
  FileEntry entry{.name = std::move(name),
                  .mtime = (seconds * 1000) + (status.st_mtim.tv_nsec / 1'000'000)};
  if (S_ISDIR(status.st_mode)) entry.kind = FileKind::kDirectory;
  if (S_ISLNK(status.st_mode)) entry.kind = FileKind::kLink;
  if (S_ISREG(status.st_mode)) {
    entry.kind = FileKind::kFile;
    entry.size = status.st_size;
  }
  return entry;
}

Result<std::string> ReadRange(const Fd& file, std::int64_t offset, size_t length) {
  std::string data(length, '\0');
  size_t done = 0;
  while (done < length) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(file.get(), data.data() + done, length - done, offset + static_cast<off_t>(done)));
    if (count < 0) return FailErrno(Code::kIoError, "cannot read the file");
    if (count == 0) break;
    done += count;
  }
  data.resize(done);
  return data;
}

// The first names of `page` that are `wanted`. It holds no more than it returns.
Result<std::set<std::string>> NamesIn(const Location& place, const FilePage& page,
                                      const std::function<bool(const std::string&)>& wanted) {
  std::error_code error;
  fs::directory_iterator next(Cat("/proc/self/fd/", place.directory.get()), error);
  std::set<std::string> names;
  for (; !error && next != fs::directory_iterator(); next.increment(error)) {
    std::string name = next->path().filename();
    if (name <= page.after || !wanted(name)) continue;
    names.insert(std::move(name));
    if (std::ssize(names) <= page.limit.value_or(kMaxListedFiles)) continue;
    if (!page.limit) {
      return Fail(Code::kLimitReached, AsGiven(place.path), " has more than ", kMaxListedFiles,
                  " entries; list it in pages, with `limit` and `after`");
    }
    names.erase(std::prev(names.end()));
  }
  if (error)
    return Fail(Code::kIoError, "cannot list ", AsGiven(place.path), ": ", error.message());
  return names;
}

}  // namespace

Result<SessionPolicy> PolicyForHostFiles(const Settings& settings, const SessionView& log) {
  TRY(RequireNotImported(log));
  SessionPolicy session = TRY(settings.PolicyOf(log));
  TRY(RequireThisMachine(settings, log.snapshot(), session.header.value));
  TRY(CheckFeatures(session.header.value));
  return session;
}

Result<HostFiles> HostFiles::Open(Log& log, const Settings& settings, const SessionPolicy& session,
                                  Actor by, ChangeAnnouncer announce) {
  const Confinement rules = FileRules(Mode::kWorkspaceWrite, session.site(), session.roots());
  TRY(MakePrivateDirectories(rules.scratch));
  Fence fence = TRY(Fence::Create(rules, settings.state()));
  return HostFiles(log, settings, session, std::move(by), std::move(announce), std::move(fence));
}

HostFiles::HostFiles(Log& log, const Settings& settings, const SessionPolicy& session, Actor by,
                     ChangeAnnouncer announce, Fence fence)
    : log_(log),
      settings_(settings),
      session_(session),
      by_(std::move(by)),
      announce_(std::move(announce)),
      reach_(session),
      fence_(std::move(fence)) {}

Result<FilePiece> HostFiles::Read(const fs::path& path, const FileRange& range) const {
  const Location place = TRY(Find(FileOp::kRead, path));
  const Fd file = TRY(OpenToRead(place));
  const std::int64_t size = place.status->st_size;
  const std::int64_t rest = std::max<std::int64_t>(size - range.offset, 0);
  const std::int64_t length = std::min(rest, range.length.value_or(rest));
  if (length > kMaxTransferBytes) {
    return Fail(Code::kLimitReached, AsGiven(path), " has ", size, " bytes, and a request reads ",
                kMaxTransferBytes, " at most; read it in pieces, with `offset` and `length`");
  }
  TRY(Note(FileOp::kRead, place, range.offset, length));
  std::string data = TRY(ReadRange(file, range.offset, length));
  return FilePiece{std::move(data), size};
}

Result<FileEntry> HostFiles::Write(const fs::path& path, std::string_view data, WriteMode mode,
                                   const DiskRoom& room) const {
  const FileOp op = mode == WriteMode::kAppend ? FileOp::kAppend : FileOp::kWrite;
  const Permit permit = TRY(Request(op, path));
  const Location& place = permit.places().front();
  const bool extends = op == FileOp::kAppend && place.status;
  const std::int64_t offset = extends ? place.status->st_size : 0;
  TRY(room.Admit(std::ssize(data) - (extends ? 0 : FreedByRemoving(place))));
  TRY(Note(op, place, offset, std::ssize(data)));
  const auto like = place.status ? std::optional<size_t>(0) : std::nullopt;
  TRY(extends ? permit.Append(0, data) : permit.Commit({{.bytes = data, .like = like}}));

  // A command may have taken the name since.
  const Location now = Locate(place.path, LastLink::kKeep, fence_.view());
  if (now.status && now.links.empty()) return EntryOf(place.path.filename(), *now.status);
  return FileEntry{place.path.filename(), FileKind::kFile, offset + std::ssize(data)};
}

Result<std::vector<FileEntry>> HostFiles::List(const fs::path& path, const FilePage& page) const {
  const Location place = TRY(Find(FileOp::kList, path));
  if (!S_ISDIR(place.status->st_mode))
    return Fail(Code::kInvalidArguments, AsGiven(path), " is not a directory; stat or read it");
  const auto names = TRY(NamesIn(place, page, [&](const std::string& name) {
    return FileToolsMayRead(fence_.confinement(), place.path / name);
  }));
  TRY(Note(FileOp::kList, place));
  std::vector<FileEntry> entries;
  for (const std::string& name : names) {
    struct stat status{};
    // One that has just gone keeps its place, so that a short page always is the last.
    if (::fstatat(place.directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      status = {};
    entries.push_back(EntryOf(name, status));
  }
  return entries;
}

Result<FileEntry> HostFiles::Stat(const fs::path& path) const {
  Location place = TRY(Reach(FileOp::kStat, path));
  // The fence finds no special file, but says best why there is none.
  if (!place.status) place = TRY(Find(FileOp::kStat, path));
  TRY(Note(FileOp::kStat, place));
  return EntryOf(place.path.filename(), *place.status);
}

Status HostFiles::Delete(const fs::path& path) const {
  const Location place = TRY(Reach(FileOp::kDelete, path));
  if (place.status && !S_ISREG(place.status->st_mode) && !S_ISLNK(place.status->st_mode))
    return DeleteOther(path, place);
  const Permit permit = TRY(Request(FileOp::kDelete, path));
  TRY(Note(FileOp::kDelete, permit.places().front()));
  return permit.Commit({{.place = 0}});
}

// A directory or a special file, for which the fence gives no permit.
Status HostFiles::DeleteOther(const fs::path& path, const Location& place) const {
  const Location parent = Locate(place.path.parent_path(), LastLink::kFollow, fence_.view());
  if (!parent.links.empty() || !parent.status || !parent.names.empty())
    return Fail(Code::kNotFound, AsGiven(path), " has just been moved");
  for (const Location* changed : {&place, &parent}) {
    if (AccessAt(fence_.confinement(), changed->path) != Access::kWrite) return Unchangeable(path);
  }
  const bool directory = S_ISDIR(place.status->st_mode);
  if (directory) {
    const auto first = TRY(NamesIn(place, {.limit = 1}, [](const std::string&) { return true; }));
    if (!first.empty())
      return Fail(Code::kIoError, AsGiven(path), " is not empty; delete what it holds first");
  }
  TRY(Note(FileOp::kDelete, place));
  const fs::path name = place.path.filename();
  if (::unlinkat(parent.directory.get(), name.c_str(), directory ? AT_REMOVEDIR : 0) == 0)
    return {};
  const int error = errno;
  return Fail(Code::kIoError, "cannot delete ", AsGiven(path), ": ", ErrnoText(error));
}

fs::path HostFiles::Absolute(const fs::path& path) const {
  return Anchored(path, session_.workspace(), fence_.confinement().home);
}

Status HostFiles::Check(FileOp op, const fs::path& path, const Location& place) const {
  if (const Status within = reach_.Check(op, fence_.view().OnHost(place.path)); !within)
    return Fail(within.error().code, AsGiven(path), " ", within.error().message);
  if (FileToolsMayRead(fence_.confinement(), place.path)) return {};
  return Fail(Code::kNotReadable, AsGiven(path), " is hidden by the sandbox's policy");
}

Result<Location> HostFiles::Reach(FileOp op, const fs::path& path) const {
  const LastLink last_link = op == FileOp::kDelete ? LastLink::kKeep : LastLink::kFollow;
  Location place = Locate(Absolute(path), last_link, fence_.view());
  TRY(Check(op, path, place));
  return place;
}

Result<Location> HostFiles::Find(FileOp op, const fs::path& path) const {
  TRY(Reach(op, path));
  Location place = TRY(fence_.Find(Absolute(path)));
  TRY(Check(op, path, place));
  return place;
}

Result<Permit> HostFiles::Request(FileOp op, const fs::path& path) const {
  TRY(Reach(op, path));
  const auto kind = op == FileOp::kDelete ? PathIntent::Kind::kRemove : PathIntent::Kind::kWrite;
  auto answer = TRY(fence_.Request({{Absolute(path), kind}}));
  Permit* const permit = std::get_if<Permit>(&answer);
  if (permit == nullptr) return Unchangeable(path);
  TRY(Check(op, path, permit->places().front()));
  return std::move(*permit);
}

Status HostFiles::Note(FileOp op, const Location& place, std::int64_t offset,
                       std::int64_t bytes) const {
  record::HostFileUse use = reach_.RecordOf(op, fence_.view().OnHost(place.path));
  use.offset = offset;
  use.bytes = bytes;
  use.actor = by_;
  if (announce_ && ChangesFiles(op)) announce_(place.path);
  const std::string& id = session_.header.value.id;
  return log_.Change(id, [&](Transaction& transaction) -> Status {
    const SessionPolicy now = TRY(settings_.PolicyOf(transaction));
    TRY(RequireThisMachine(settings_, transaction.snapshot(), now.header.value));
    if (now.header != session_.header)
      return Fail(Code::kNotFound, "the session \"", id, "\" has been deleted or moved");
    if (ChangesFiles(op)) TRY(RequireUnlocked(transaction, now));
    TRY(LogSettings(transaction, now));
    TRY(transaction.Append(use));
    return {};
  });
}

}  // namespace paddock
