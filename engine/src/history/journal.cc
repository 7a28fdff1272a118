#include "engine/src/history/journal.h"

#include <fcntl.h>
#include <sys/file.h>

#include <charconv>

#include "engine/src/history/locked_store.h"
#include "engine/src/history/workspace_reader.h"
#include "events/src/base/codec.h"
#include "events/src/base/crypto.h"
#include "sandbox/launcher/journal.h"

namespace paddock {

struct JournalHead {
  ChangeAuthor author;
  bool job = false;
};

void Shape(const auto& field, Like<JournalHead> auto& head) {
  field("owner", head.author.owner);
  field("call_id", head.author.call_id);
  field("start_seq", head.author.start_seq);
  field("job", head.job);
}

namespace {

using launcher::AppendToJournal;
using launcher::JournalMark;

size_t PathHash(std::string_view path) { return std::hash<std::string_view>()(path); }

std::string_view DirectoryOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

void SortUnique(std::vector<size_t>& hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
}

// Takes the number that a record's text starts with, and the space after it.
template <typename Number>
Number TakeNumber(std::string_view& text) {
  Number number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(std::min<size_t>(text.size(), end - text.data() + 1));
  return number;
}

// A record that is still being written is left out. What it announces has not begun.
Status VisitRecords(const Fd& file,
                    const std::function<void(JournalMark, std::string_view)>& visit) {
  std::string page(64 << 10, '\0');
  for (off_t offset = 0;;) {
    const ssize_t size = ::pread(file.get(), page.data(), page.size(), offset);
    if (size < 0) return FailErrno(Code::kStorage, "cannot read a run's journal");
    std::string_view rest(page.data(), size);
    if (!Contains(rest, '\0')) return {};
    for (size_t end = 0; (end = rest.find('\0')) != std::string_view::npos;) {
      if (end > 0) visit(static_cast<JournalMark>(rest[0]), rest.substr(1, end - 1));
      rest.remove_prefix(end + 1);
      offset += static_cast<off_t>(end + 1);
    }
  }
}

}  // namespace

Result<std::shared_ptr<RunJournal>> RunJournal::Create(const fs::path& directory,
                                                       const ChangeAuthor& author, RunKind kind) {
  fs::path path = directory / RandomHex(8);
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
  if (!file) return FailErrno(Code::kStorage, "cannot make a journal in ", directory);
  AppendToJournal(file.get(), JournalMark::kHead,
                  Encode(JournalHead{author, kind == RunKind::kJob}));
  struct stat status{};
  if (::flock(file.get(), LOCK_EX) != 0 || ::fstat(file.get(), &status) != 0 ||
      (status.st_mode & S_IWUSR) == 0) {
    const auto failure = FailErrno(Code::kStorage, "cannot write a journal in ", directory);
    ::unlink(path.c_str());
    return failure;
  }
  return std::make_shared<RunJournal>(std::move(path), std::move(file));
}

void RunJournal::Announce(const fs::path& path) const {
  AppendToJournal(file_.get(), JournalMark::kPath, path.native());
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) {
    if (status.st_nlink > 1 && !S_ISDIR(status.st_mode))
      AppendToJournal(file_.get(), JournalMark::kInode, Cat(status.st_ino));
    return;
  }
  for (fs::path above = path.parent_path();
       above.has_relative_path() && ::lstat(above.c_str(), &status) != 0;
       above = above.parent_path()) {
    AppendToJournal(file_.get(), JournalMark::kPath, above.native());
  }
}

void RunJournal::Unwitnessed() const { AppendToJournal(file_.get(), JournalMark::kBlind); }
void RunJournal::NothingRan() const { AppendToJournal(file_.get(), JournalMark::kEnd); }
void RunJournal::Finish() const { AppendToJournal(file_.get(), JournalMark::kFinished); }

int RunJournal::HandOver() const {
  AppendToJournal(file_.get(), JournalMark::kHandedOver);
  return file_.get();
}

std::optional<std::string_view> AttemptedPaths::Relative(std::string_view path) const {
  const std::string_view root = workspace_ == "/" ? std::string_view() : workspace_.native();
  if (!path.starts_with(root)) return std::nullopt;
  path.remove_prefix(root.size());
  if (path.empty()) return path;
  return path.front() == '/' ? std::optional(path.substr(1)) : std::nullopt;
}

void AttemptedPaths::AddPath(std::string_view path) {
  const std::optional<std::string_view> inner = Relative(path);
  if (!inner) return;
  paths_.push_back(PathHash(*inner));
  // Neighbours share most of their directories.
  const std::string known = std::exchange(last_parent_, Cat(DirectoryOf(*inner), '/'));
  int depth = 0;
  for (size_t end = 0; (end = inner->find('/', end + 1)) != std::string_view::npos;) {
    if (++depth > kDeepestDirectory + 1) break;
    if (known.starts_with(inner->substr(0, end + 1))) continue;
    if (parents_.size() == parents_.capacity()) {
      SortUnique(parents_);
      parents_.reserve(2 * parents_.size());
    }
    parents_.push_back(PathHash(inner->substr(0, end)));
  }
}

void AttemptedPaths::AddTree(std::string_view path, std::int64_t renamed_ns) {
  AddPath(path);
  if (const std::optional<std::string_view> inner = Relative(path)) {
    trees_[PathHash(*inner)] = renamed_ns;
  } else if (IsWithin(workspace_, path)) {
    trees_[PathHash("")] = renamed_ns;
  }
}

void AttemptedPaths::AddEdited(std::string_view path, std::int64_t mtime_ns) {
  // What came with a directory has the times of the run's own work under its earlier name.
  const std::optional<std::string_view> inner = Relative(path);
  if (inner && !InTree(*inner)) edited_.emplace(PathHash(*inner), mtime_ns);
}

void AttemptedPaths::Merge(const AttemptedPaths& other) {
  paths_.insert(paths_.end(), other.paths_.begin(), other.paths_.end());
  parents_.insert(parents_.end(), other.parents_.begin(), other.parents_.end());
  trees_.insert(other.trees_.begin(), other.trees_.end());
  inodes_.insert(other.inodes_.begin(), other.inodes_.end());
}

void AttemptedPaths::Seal() {
  SortUnique(paths_);
  SortUnique(parents_);
}

std::optional<std::int64_t> AttemptedPaths::RenamedAt(std::string_view path) const {
  std::optional<std::int64_t> latest;
  for (; !trees_.empty(); path = DirectoryOf(path)) {
    if (const auto tree = trees_.find(PathHash(path)); tree != trees_.end())
      latest = std::max(latest.value_or(tree->second), tree->second);
    if (path.empty()) break;
  }
  return latest;
}

std::optional<std::int64_t> AttemptedPaths::FoundEdited(std::string_view path) const {
  const auto found = edited_.find(PathHash(path));
  return found == edited_.end() ? std::nullopt : std::optional(found->second);
}

bool AttemptedPaths::Names(std::string_view path) const {
  return std::ranges::binary_search(paths_, PathHash(path));
}

bool AttemptedPaths::ReachesInto(std::string_view path) const {
  if (path.empty()) return !empty();
  return std::ranges::binary_search(parents_, PathHash(path)) || InTree(path);
}

Result<std::optional<JournalledRun>> ReadJournal(const fs::path& file, const fs::path& workspace) {
  const Fd journal(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!journal && errno == ENOENT) return std::nullopt;
  const bool abandoned = ::flock(journal.get(), LOCK_SH | LOCK_NB) == 0;
  JournalledRun run{.file = file, .attempts = AttemptedPaths(workspace)};
  JournalHead head;
  std::string marks;
  TRY(VisitRecords(journal, [&](JournalMark mark, std::string_view text) {
    if (!Contains(marks, static_cast<char>(mark))) marks += static_cast<char>(mark);
    if (mark == JournalMark::kHead) std::ignore = Decode(text, head);
    if (mark == JournalMark::kPath) run.attempts.AddPath(text);
    if (mark == JournalMark::kInode) run.attempts.AddInode(TakeNumber<std::uint64_t>(text));
    if (mark != JournalMark::kTree && mark != JournalMark::kEdited) return;
    const auto time = TakeNumber<std::int64_t>(text);
    if (mark == JournalMark::kTree) run.attempts.AddTree(text, time);
    if (mark == JournalMark::kEdited) run.attempts.AddEdited(text, time);
  }));
  struct stat status{};
  if (::fstat(journal.get(), &status) != 0) return FailErrno(Code::kStorage, "cannot read ", file);
  run.attempts.Seal();

  using enum JournalMark;
  const auto has = [&](JournalMark mark) { return Contains(marks, static_cast<char>(mark)); };
  run.author = head.author;
  run.kind = head.job ? RunKind::kJob : RunKind::kCall;
  run.over = abandoned || has(kEnd) || has(kFinished);
  run.lost = !has(kHead) || (run.over && has(kHandedOver) && !has(kEnd));
  run.blind = (run.lost && !has(kWitnessed)) || has(kBlind) || (status.st_mode & S_IWUSR) == 0;
  if (abandoned) {
    // Without a last word, all that is known is that it lived to do what it announced.
    const std::int64_t slack_ns = has(kEnd) || has(kFinished) ? 0 : 50'000'000;
    run.abandoned_ns = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec + slack_ns;
  }
  return run;
}

Result<std::vector<JournalledRun>> ReadJournals(const fs::path& directory,
                                                const fs::path& workspace) {
  std::vector<JournalledRun> runs;
  const std::vector<std::string> names = TRY(ListStoreDirectory(directory));
  for (const std::string& name : names) {
    std::optional<JournalledRun> run = TRY(ReadJournal(directory / name, workspace));
    if (run) runs.push_back(*std::move(run));
  }
  std::ranges::sort(runs, std::greater(), [](const JournalledRun& run) {
    return run.author.start_seq.value_or(kEndOfLog);
  });
  return runs;
}

}  // namespace paddock
