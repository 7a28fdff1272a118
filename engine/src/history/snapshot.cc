#include "engine/src/history/snapshot.h"

#include <fcntl.h>

#include <cstring>

#include "events/src/base/crypto.h"
#include "events/src/base/io.h"

// After the head, each entry is a Sighting, the length of its path in two bytes, and the path.

namespace paddock {
namespace {

constexpr std::array<char, 8> kSnapshotFormat = {'p', 'd', 'k', 't', 'r', 'e', 'e', '1'};
constexpr size_t kSnapshotPage = 64 << 10;
constexpr size_t kEntryBytes = sizeof(Sighting) + sizeof(std::uint16_t);
static_assert(std::has_unique_object_representations_v<Sighting>);

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

bool ReadExactly(const Fd& file, void* into, size_t bytes, std::int64_t offset) {
  return std::cmp_equal(::pread(file.get(), into, bytes, offset), bytes);
}

bool SightingsDiffer(const Sighting& a, const Sighting& b) {
  if (a.kind != b.kind || a.mode != b.mode) return true;
  if (a.kind != PathKind::kFile && a.kind != PathKind::kLink) return a.omitted != b.omitted;
  const bool hashed = a.digest != DigestBytes() && b.digest != DigestBytes();
  return hashed ? a.digest != b.digest : !a.Untouched(b);
}

// The directories above the path that a comparison has come to, in one of its snapshots.
class DirectoryTrail {
 public:
  // Returns the nearest one above `path`.
  Sighting Above(std::string_view path) {
    while (!trail_.empty() && !LiesBeneath(path, trail_.back().first)) trail_.pop_back();
    return trail_.empty() ? Sighting() : trail_.back().second;
  }

  // Takes the reader's entry if that is `path`.
  Sighting Take(SnapshotReader& reader, std::string_view path) {
    if (reader.done() || reader.path() != path) return {};
    const Sighting found = reader.sighting();
    if (found.kind == PathKind::kDirectory) trail_.emplace_back(path, found);
    reader.Next();
    return found;
  }

 private:
  std::vector<std::pair<std::string, Sighting>> trail_;
};

}  // namespace

bool ComesBefore(std::string_view path, std::string_view other) {
  const auto rank = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
  return std::ranges::lexicographical_compare(path, other, {}, rank, rank);
}

SnapshotReader::SnapshotReader(const fs::path& file)
    : file_(::open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_ && errno != ENOENT) status_ = FailErrno(Code::kStorage, "cannot open ", file);
  if (!file_ || !ReadExactly(file_, &head_, sizeof head_, 0) || head_.format != kSnapshotFormat ||
      head_.bytes != ::lseek(file_.get(), 0, SEEK_END)) {
    file_.Reset();
    head_ = {};
    return;
  }
  Next();
}

bool SnapshotReader::Buffer(size_t bytes) {
  if (rest_.size() >= bytes) return true;
  const size_t kept = rest_.size();
  const auto more = std::min<size_t>(kSnapshotPage, head_.bytes - offset_);
  buffer_.erase(0, buffer_.size() - kept);
  buffer_.resize(kept + more);
  offset_ += static_cast<std::int64_t>(more);
  rest_ = buffer_;
  const bool read = ReadExactly(file_, buffer_.data() + kept, more, offset_ - more);
  if (read && rest_.size() >= bytes) return true;
  status_ = Fail(Code::kStorage, "cannot read a snapshot of the workspace");
  return false;
}

void SnapshotReader::Next() {
  done_ = true;
  if ((rest_.empty() && offset_ == head_.bytes) || !status_ || !Buffer(kEntryBytes)) return;
  std::uint16_t length = 0;
  std::memcpy(&length, rest_.data() + sizeof sighting_, sizeof length);
  if (!Buffer(kEntryBytes + length)) return;
  std::memcpy(&sighting_, rest_.data(), sizeof sighting_);
  path_ = rest_.substr(kEntryBytes, length);
  rest_.remove_prefix(kEntryBytes + length);
  done_ = false;
}

SnapshotWriter::~SnapshotWriter() {
  if (file_) ::unlink(draft_.c_str());
}

Status SnapshotWriter::Add(std::string_view path, const Sighting& sighting) {
  const auto length = static_cast<std::uint16_t>(path.size());
  pending_.append(BytesOf(sighting)).append(BytesOf(length)).append(path);
  return pending_.size() < kSnapshotPage ? Status() : Drain(/*last=*/false);
}

Status SnapshotWriter::Drain(bool last) {
  const std::int64_t end = offset_ + std::ssize(pending_);
  if (!file_) {
    theirs_.resize(pending_.size());
    const bool same = previous_.exists() && (!last || end == previous_.head().bytes) &&
                      ReadExactly(previous_.file(), theirs_.data(), theirs_.size(), offset_) &&
                      theirs_ == pending_;
    if (!same) TRY(Diverge());
  }
  if (file_) TRY(WriteAll(file_.get(), pending_));
  offset_ = end;
  pending_.clear();
  return {};
}

Status SnapshotWriter::Diverge() {
  draft_ = TRY(store_.Incoming()) / "snapshot";
  file_.Reset(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file_) return FailErrno(Code::kStorage, "cannot make ", draft_);
  TRY(WriteAll(file_.get(), BytesOf(SnapshotHead())));
  for (std::int64_t done = sizeof(SnapshotHead); done < offset_; done += std::ssize(theirs_)) {
    theirs_.resize(std::min<size_t>(kSnapshotPage, offset_ - done));
    if (!ReadExactly(previous_.file(), theirs_.data(), theirs_.size(), done))
      return FailErrno(Code::kStorage, "cannot read a snapshot of the workspace");
    TRY(WriteAll(file_.get(), theirs_));
  }
  return {};
}

Status SnapshotWriter::Finish(SnapshotHead head, const fs::path& file) {
  TRY(Drain(/*last=*/true));
  if (!file_) return {};
  head.format = kSnapshotFormat;
  head.bytes = offset_;
  head.id = PackDigest(RandomHex(head.id.size()));
  if (::pwrite(file_.get(), &head, sizeof head, 0) != sizeof head || ::fdatasync(file_.get()) != 0)
    return FailErrno(Code::kStorage, "cannot write ", draft_);
  TRY(store_.Move(draft_, file));
  store_.Charge(CostOnDisk(head.bytes));
  return {};
}

Status CompareSnapshots(SnapshotReader& before, SnapshotReader& after,
                        const std::function<Status(const PathDifference&)>& visit) {
  DirectoryTrail old_trail;
  DirectoryTrail new_trail;
  std::string path;
  while (before.status() && after.status() && !(before.done() && after.done())) {
    const bool old_first =
        after.done() || (!before.done() && (before.path() == after.path() ||
                                            ComesBefore(before.path(), after.path())));
    path = old_first ? before.path() : after.path();
    const Sighting was_in = old_trail.Above(path);
    const Sighting is_in = new_trail.Above(path);
    PathDifference found{path, old_trail.Take(before, path), new_trail.Take(after, path)};
    const bool gone = found.after.kind == PathKind::kAbsent;
    if (gone && is_in.omitted) continue;  // It may still be there.
    if (found.before.kind == PathKind::kAbsent && was_in.omitted)
      found.before = Sighting{.kind = PathKind::kUnknown}.Omitted(was_in.why);
    found.time_ns = gone || found.after.ctime_ns == 0 ? is_in.ctime_ns : found.after.ctime_ns;
    found.unseen = !SightingsDiffer(found.before, found.after);
    if (!found.unseen || (found.after.kind == PathKind::kDirectory && found.after.omitted))
      TRY(visit(found));
  }
  return before.status() ? after.status() : before.status();
}

}  // namespace paddock
