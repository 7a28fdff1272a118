#include "engine/src/history/locked_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <zstd.h>

#include <thread>

#include "events/src/base/crypto.h"
#include "events/src/base/io.h"

namespace paddock {
namespace {

// Past this many files it is cheaper to sync their whole filesystem once.
constexpr std::int64_t kMostSyncedSingly = 64;

Status SyncStoreFile(int directory, const char* name) {
  const Fd file(::openat(directory, name, O_RDONLY | O_CLOEXEC));
  if (file && ::fsync(file.get()) == 0) return {};
  return FailErrno(Code::kStorage, "cannot sync ", name);
}

}  // namespace

Status VisitStoreDirectory(const fs::path& directory,
                           const std::function<void(const char* name)>& visit) {
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(directory.c_str()), close);
  while (stream) {
    errno = 0;
    const dirent* const entry = ::readdir(stream.get());
    if (entry == nullptr) break;
    if (entry->d_name[0] != '.') visit(entry->d_name);
  }
  if (errno == 0 || errno == ENOENT) return {};
  return FailErrno(Code::kStorage, "cannot list ", directory);
}

Result<std::vector<std::string>> ListStoreDirectory(const fs::path& directory) {
  std::vector<std::string> names;
  TRY(VisitStoreDirectory(directory, [&](const char* name) { names.emplace_back(name); }));
  return names;
}

Status SyncStoreDirectory(const fs::path& directory) {
  return SyncStoreFile(AT_FDCWD, directory.c_str());
}

Result<std::unique_ptr<LockedStore>> LockedStore::Open(const fs::path& path,
                                                       const std::stop_token& stop) {
  using std::chrono::microseconds;
  for (microseconds pause(200); !stop.stop_requested();) {
    Fd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory && errno == ENOENT) {
      TRY(MakePrivateDirectories(path));
      continue;
    }
    struct stat status{};
    if (directory && ::flock(directory.get(), LOCK_EX | LOCK_NB) == 0) {
      // It may have been erased by whoever had the lock.
      if (::fstat(directory.get(), &status) == 0 && status.st_nlink == 0) continue;
      return std::make_unique<LockedStore>(path, std::move(directory));
    }
    if (errno != EWOULDBLOCK) return FailErrno(Code::kStorage, "cannot lock ", path);
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, microseconds(10'000));
  }
  return Fail(Code::kEngineClosed, "it was stopped");
}

LockedStore::LockedStore(fs::path path, Fd directory)
    : path_(std::move(path)), directory_(std::move(directory)), zstd_(nullptr, ZSTD_freeCCtx) {
  const Fd file(::openat(directory_.get(), "usage", O_RDONLY | O_CLOEXEC));
  Usage stored;
  if (file && ::read(file.get(), &stored, sizeof stored) == sizeof stored) usage_ = saved_ = stored;
}

LockedStore::~LockedStore() {
  SaveUsage();
  // A child between fork and exec shares the descriptor, and would hold the lock on.
  ::flock(directory_.get(), LOCK_UN);
}

// A count that is lost is made again by the next collection.
void LockedStore::SaveUsage() {
  if (usage_ == saved_) return;
  const Fd file(::openat(directory_.get(), "usage", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (::write(file.get(), &usage_, sizeof usage_) == sizeof usage_) saved_ = usage_;
}

bool LockedStore::GrownMuch() const {
  return usage_.now - usage_.collected > std::max<std::int64_t>(16 << 20, usage_.collected / 4);
}

Result<fs::path> LockedStore::Incoming() {
  fs::path incoming = path_ / "incoming";
  if (swept_) return incoming;
  TRY(VisitStoreDirectory(incoming,
                          [&](const char* name) { ::unlink((incoming / name).c_str()); }));
  for (const char* name : {"incoming", "objects", "latest"})
    TRY(MakePrivateDirectories(path_ / name));
  swept_ = true;
  return incoming;
}

bool LockedStore::Has(const std::string& digest) const {
  const auto in = [&](std::string_view directory) {
    return ::faccessat(directory_.get(), Cat(directory, digest).c_str(), F_OK, 0) == 0;
  };
  return in("objects/") || (unflushed_ > 0 && in("incoming/"));
}

std::optional<Omission> LockedStore::Put(const Log& log, const std::string& digest,
                                         std::int64_t size, const ContentSource& source,
                                         std::int64_t room) {
  if (Has(digest)) return std::nullopt;
  if (room < CostOnDisk(1) || (!swept_ && !Incoming())) return Omission::kNoRoom;
  const std::string name = "incoming/" + digest;
  const Fd file(
      ::openat(directory_.get(), name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return Omission::kNoRoom;
  Sha256Stream hash;
  const auto hashed = [&](const ByteSink& sink) {
    return source([&](std::string_view bytes) {
      hash.Add(bytes);
      return sink(bytes);
    });
  };
  const Result<std::int64_t> written = Compress(file.get(), size, hashed, room);
  if (written && ContentDigest(log, hash.Finish()) == digest) {
    ++unflushed_;
    Charge(CostOnDisk(*written));
    return std::nullopt;
  }
  ::unlinkat(directory_.get(), name.c_str(), 0);
  return written || written.error().code == Code::kNotReadable ? Omission::kUnstable
                                                               : Omission::kNoRoom;
}

Result<std::int64_t> LockedStore::Compress(int file, std::int64_t size, const ContentSource& source,
                                           std::int64_t room) {
  if (!zstd_) {
    zstd_.reset(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
    packed_.resize(ZSTD_CStreamOutSize());
  }
  ZSTD_CCtx_reset(zstd_.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setPledgedSrcSize(zstd_.get(), size);
  std::int64_t written = 0;
  const auto feed = [&](std::string_view bytes, ZSTD_EndDirective directive) -> Status {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (size_t left = 1; directive == ZSTD_e_end ? left != 0 : in.pos < in.size;) {
      ZSTD_outBuffer out{packed_.data(), packed_.size(), 0};
      left = ZSTD_compressStream2(zstd_.get(), &out, &in, directive);
      if (ZSTD_isError(left) != 0) return Fail(Code::kNotReadable, "it has another size by now");
      written += static_cast<std::int64_t>(out.pos);
      if (CostOnDisk(written) > room) return Fail(Code::kDiskLimit, "there is no room");
      TRY(WriteAll(file, {packed_.data(), out.pos}));
    }
    return {};
  };
  TRY(source([&](std::string_view bytes) { return feed(bytes, ZSTD_e_continue); }));
  TRY(feed({}, ZSTD_e_end));
  return written;
}

Status LockedStore::CopyObject(const fs::path& file) {
  if (Has(file.filename())) return {};
  const fs::path copy = TRY(Incoming()) / file.filename();
  std::error_code error;
  if (!fs::copy_file(file, copy, error)) {
    ::unlink(copy.c_str());
    return Fail(Code::kStorage, "cannot copy ", file, ": ", error.message());
  }
  ++unflushed_;
  Charge(CostOnDisk(static_cast<std::int64_t>(fs::file_size(copy, error))));
  return {};
}

Status LockedStore::Flush() {
  if (unflushed_ == 0) return {};
  const bool singly = std::exchange(unflushed_, 0) <= kMostSyncedSingly;
  swept_ = false;  // Whatever fails to get its name is not to be trusted later.
  if (!singly && ::syncfs(directory_.get()) != 0)
    return FailErrno(Code::kStorage, "cannot sync ", path_);
  SaveUsage();
  Status status;
  TRY(VisitStoreDirectory(path_ / "incoming", [&](const char* digest) {
    if (!status || !IsStoreName(digest)) return;
    const std::string name = Cat("incoming/", digest);
    if (singly) status = SyncStoreFile(directory_.get(), name.c_str());
    if (status && ::renameat(directory_.get(), name.c_str(), directory_.get(),
                             Cat("objects/", digest).c_str()) != 0) {
      status = FailErrno(Code::kStorage, "cannot add to ", path_);
    }
  }));
  TRY(status);
  swept_ = true;
  return SyncStoreFile(directory_.get(), "objects");
}

Status LockedStore::Link(const fs::path& from, const fs::path& to) {
  const fs::path draft = TRY(Incoming()) / "link";
  ::unlink(draft.c_str());
  if (::link(from.c_str(), draft.c_str()) != 0)
    return FailErrno(Code::kStorage, "cannot link ", to);
  return Move(draft, to);
}

Status LockedStore::Move(const fs::path& from, const fs::path& to) {
  struct stat old{};
  const bool frees = ::stat(to.c_str(), &old) == 0 && old.st_nlink == 1;
  if (::rename(from.c_str(), to.c_str()) != 0) return FailErrno(Code::kStorage, "cannot make ", to);
  ::unlink(from.c_str());  // It is left if both named the same file.
  if (frees) Charge(-CostOnDisk(old.st_size));
  return {};
}

}  // namespace paddock
