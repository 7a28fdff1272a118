#include "engine/src/undo/tree_writer.h"

#include <fcntl.h>

#include <charconv>
#include <climits>
#include <ranges>

#include "events/src/base/io.h"
#include "sandbox/src/fence/replace.h"

namespace paddock {
namespace {

constexpr mode_t kNeededToChange = S_IWUSR | S_IXUSR;

// A note is a mode, a space, a path and a NUL.
Status AddOpenedNote(const fs::path& notes, const std::string& path, mode_t mode) {
  const Fd file(::open(notes.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file) return FailErrno(Code::kStorage, "cannot open ", notes);
  TRY(WriteAll(file.get(), Cat(mode, ' ', path, '\0')));
  if (::fsync(file.get()) != 0) return FailErrno(Code::kStorage, "cannot sync ", notes);
  SyncDirectory(Fd(::open(notes.parent_path().c_str(), O_PATH | O_CLOEXEC)).get());
  return {};
}

std::map<std::string, mode_t> ReadOpenedNotes(const fs::path& notes) {
  std::map<std::string, mode_t> opened;
  if (notes.empty()) return opened;
  const std::string text = ReadFile(notes, std::numeric_limits<size_t>::max() / 2).value_or("");
  std::vector<std::string_view> whole = Split(text, '\0');
  whole.pop_back();
  for (const std::string_view note : whole)
    std::from_chars(note.begin(), note.end(), opened[std::string(note.substr(note.find(' ') + 1))]);
  return opened;
}

}  // namespace

TreeWriter::TreeWriter(const Fence& fence, const Contents& contents, Options options)
    : fence_(fence),
      contents_(contents),
      options_(std::move(options)),
      opened_(ReadOpenedNotes(options_.notes)) {}

Status TreeWriter::Put(const std::string& path, const PathState& to,
                       const std::function<Status()>& check) {
  const DirectoryEntry entry = TRY(Hold(path));
  if (check) TRY(check());
  Announced(path);
  if (IsAbsent(to)) return entry.Remove();
  if (IsDirectory(to)) return entry.PutDirectory(to.mode);
  if (to.kind == PathKind::kLink) {
    const std::string target = TRY(contents_.Load(to.digest, PATH_MAX));
    return entry.PutLink(target);
  }
  return entry.PutFile(to.mode,
                       [&](const ByteSink& sink) { return contents_.Read(to.digest, sink); });
}

Status TreeWriter::SetMode(const std::string& directory, int from, int to) {
  return ChangeDirectoryMode(fence_, Announced(directory), [&](mode_t present) -> Result<mode_t> {
    if (std::cmp_equal(present, from)) return to;
    return Fail(Code::kRootChanged, "it has just been changed");
  });
}

void TreeWriter::Recover(const std::string& directory) {
  const std::string draft = Enter(directory);
  if (!fence_.Find(InWorkspace(fence_.confinement().workspace, draft), LastLink::kKeep)) return;
  if (const Result<DirectoryEntry> entry = Hold(draft)) entry->RemoveDraft();
}

void TreeWriter::CloseDirectories() {
  for (const std::string& path : std::exchange(unsynced_, {})) {
    const Result<Location> place =
        fence_.Find(InWorkspace(fence_.confinement().workspace, path), LastLink::kKeep);
    if (place) SyncDirectory(place->directory.get());
  }
  for (const auto& [path, mode] : opened_ | std::views::reverse) {
    std::ignore = SetMode(path, static_cast<int>(mode | kNeededToChange), static_cast<int>(mode));
  }
  if (!std::exchange(opened_, {}).empty() && !options_.notes.empty())
    ::unlink(options_.notes.c_str());
}

fs::path TreeWriter::Announced(const std::string& path) const {
  fs::path absolute = InWorkspace(fence_.confinement().workspace, path);
  if (options_.announce) options_.announce(absolute);
  return absolute;
}

// A draft that a crash left would otherwise pass for a person's file, and be brought back later.
std::string TreeWriter::Enter(const std::string& directory) {
  std::string draft = directory == "." ? options_.draft : Cat(directory, '/', options_.draft);
  if (!options_.notes.empty() && unsynced_.insert(directory).second) Announced(draft);
  return draft;
}

Result<DirectoryEntry> TreeWriter::Hold(const std::string& path) {
  // Another user's directory may well let this one in as it is.
  std::ignore = OpenDirectory(ParentOf(path));
  Enter(ParentOf(path));
  return DirectoryEntry::Open(fence_, InWorkspace(fence_.confinement().workspace, path),
                              options_.draft, /*durable=*/!options_.notes.empty());
}

Status TreeWriter::OpenDirectory(const std::string& path) {
  const auto open = [&](mode_t mode) -> Result<mode_t> {
    if ((mode & kNeededToChange) == kNeededToChange) return mode;
    if (!options_.notes.empty()) TRY(AddOpenedNote(options_.notes, path, mode));
    opened_[path] = mode;
    Announced(path);
    return mode | kNeededToChange;
  };
  return ChangeDirectoryMode(fence_, InWorkspace(fence_.confinement().workspace, path), open);
}

}  // namespace paddock
