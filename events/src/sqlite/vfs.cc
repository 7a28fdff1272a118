#include "events/src/sqlite/vfs.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <new>

#include "events/src/base/strings.h"

namespace paddock::sqlite {
namespace {

// Slots of the index's locks, from sqlite.org/walformat.html.
constexpr int kWriteSlot = 0;
constexpr int kCheckpointSlot = 1;

// An open file's methods, some replaced. It lies behind the real VFS's part of the file.
struct Shim : sqlite3_io_methods {
  const sqlite3_io_methods& real;
  Reserve& reserve;
  bool checkpointing = false;
};

Shim& ShimOf(sqlite3_file* file) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): Vfs::Open made it, and not const.
  return static_cast<Shim&>(const_cast<sqlite3_io_methods&>(*file->pMethods));
}

int ShimOffset(const sqlite3_vfs& real) {
  constexpr int kAlignment = alignof(Shim);
  return (real.szOsFile + kAlignment - 1) / kAlignment * kAlignment;
}

// Repeats `attempt` for as long as it fails with `full` and the spare file has space to give.
template <typename Attempt>
int WithSpare(Reserve& reserve, int full, const Attempt& attempt) {
  int code = attempt();
  while (code == full && reserve.SpendSpare()) code = attempt();
  return code;
}

int WriteDatabase(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const Shim& shim = ShimOf(file);
  return WithSpare(shim.reserve, SQLITE_FULL,
                   [&] { return shim.real.xWrite(file, bytes, size, offset); });
}

int WriteWal(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const Shim& shim = ShimOf(file);
  const auto write = [&] { return shim.real.xWrite(file, bytes, size, offset); };
  if (!shim.reserve.AdmitToWal(offset + size)) return SQLITE_FULL;
  if (shim.reserve.priority() == Priority::kNormal) return write();
  return WithSpare(shim.reserve, SQLITE_FULL, write);
}

// Every checkpoint ends with this, mostly to the size that the file has.
int TruncateDatabase(sqlite3_file* file, sqlite3_int64 size) {
  const Shim& shim = ShimOf(file);
  sqlite3_int64 present = 0;
  if (shim.real.xFileSize(file, &present) == SQLITE_OK && present == size) return SQLITE_OK;
  const int code = shim.real.xTruncate(file, size);
  shim.reserve.NoteTruncation();
  shim.reserve.AdmitToDatabase(size);
  return code;
}

// Empties the write-ahead log without letting go of the blocks that are its room.
int BlankWal(sqlite3_file* file) {
  static constexpr std::array<std::byte, 4096> kZeros{};
  const Shim& shim = ShimOf(file);
  sqlite3_int64 present = 0;
  int code = shim.real.xFileSize(file, &present);
  const sqlite3_int64 kept = std::min<sqlite3_int64>(present, 3 * shim.reserve.unit());
  for (sqlite3_int64 offset = 0; code == SQLITE_OK && offset < kept; offset += kZeros.size()) {
    const auto size = static_cast<int>(std::min<sqlite3_int64>(kZeros.size(), kept - offset));
    code = shim.real.xWrite(file, kZeros.data(), size, offset);
    // The header goes first, or a power cut could leave the older commits to be replayed alone.
    if (code == SQLITE_OK && offset == 0) code = shim.real.xSync(file, SQLITE_SYNC_NORMAL);
  }
  return code == SQLITE_OK && kept < present ? shim.real.xTruncate(file, kept) : code;
}

int TruncateWal(sqlite3_file* file, sqlite3_int64 size) {
  const Shim& shim = ShimOf(file);
  const bool blank = size == 0 && !shim.reserve.Plentiful();
  const int code = blank ? BlankWal(file) : shim.real.xTruncate(file, size);
  shim.reserve.NoteTruncation();
  shim.reserve.AdmitToWal(size);
  return code;
}

int MapIndex(sqlite3_file* file, int region, int size, int extend, void volatile** address) {
  const Shim& shim = ShimOf(file);
  return WithSpare(shim.reserve, SQLITE_IOERR_SHMSIZE,
                   [&] { return shim.real.xShmMap(file, region, size, extend, address); });
}

int LockIndex(sqlite3_file* file, int slot, int count, int flags) {
  constexpr int kTake = SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE;
  constexpr int kRelease = SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE;
  Shim& shim = ShimOf(file);
  const auto change = [&](int which, int how) { return shim.real.xShmLock(file, which, 1, how); };
  if (slot == kWriteSlot && count == 1 && shim.checkpointing) return SQLITE_OK;
  if (slot == kCheckpointSlot && count == 1 && flags == kTake) {
    if (const int code = change(kWriteSlot, kTake); code != SQLITE_OK) return code;
    const int code = change(kCheckpointSlot, kTake);
    shim.checkpointing = code == SQLITE_OK;
    if (!shim.checkpointing) change(kWriteSlot, kRelease);
    return code;
  }
  if (slot == kCheckpointSlot && flags == kRelease && shim.checkpointing) {
    shim.checkpointing = false;
    change(kCheckpointSlot, kRelease);
    return change(kWriteSlot, kRelease);
  }
  return shim.real.xShmLock(file, slot, count, flags);
}

std::string FreshVfsName() {
  static std::atomic<std::int64_t> made = 0;
  return Cat("paddock-", ++made);
}

}  // namespace

Vfs::Vfs(Reserve& reserve)
    : sqlite3_vfs(), real_(*sqlite3_vfs_find(nullptr)), reserve_(reserve), name_(FreshVfsName()) {
  // Member by member, since `pNext` changes as other threads register theirs.
  static_cast<sqlite3_vfs&>(*this) = {.iVersion = 2,
                                      .szOsFile = ShimOffset(real_) + int{sizeof(Shim)},
                                      .mxPathname = real_.mxPathname,
                                      .zName = name_.c_str(),
                                      .pAppData = real_.pAppData,
                                      .xOpen = &Vfs::Open,
                                      .xDelete = real_.xDelete,
                                      .xAccess = real_.xAccess,
                                      .xFullPathname = real_.xFullPathname,
                                      .xRandomness = real_.xRandomness,
                                      .xSleep = real_.xSleep,
                                      .xCurrentTime = real_.xCurrentTime,
                                      .xGetLastError = real_.xGetLastError,
                                      .xCurrentTimeInt64 = real_.xCurrentTimeInt64};
  sqlite3_vfs_register(this, /*makeDflt=*/0);
}

Vfs::~Vfs() { sqlite3_vfs_unregister(this); }

int Vfs::Open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* given) {
  const Vfs& self = static_cast<Vfs&>(*vfs);
  const int code = self.real_.xOpen(&self.real_, path, file, flags, given);
  if (code != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return code;

  std::byte* place = reinterpret_cast<std::byte*>(file) + ShimOffset(self.real_);
  Shim& shim = *new (place) Shim{*file->pMethods, *file->pMethods, self.reserve_};
  if ((flags & SQLITE_OPEN_WAL) != 0) {
    shim.xWrite = WriteWal;
    shim.xTruncate = TruncateWal;
  } else {
    shim.xWrite = WriteDatabase;
    shim.xTruncate = TruncateDatabase;
    shim.xShmMap = MapIndex;
    shim.xShmLock = LockIndex;
  }
  file->pMethods = &shim;
  return code;
}

}  // namespace paddock::sqlite
