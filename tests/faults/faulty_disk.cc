#include "tests/faults/faulty_disk.h"

#include <sqlite3.h>

#include <mutex>
#include <optional>
#include <vector>

namespace paddock {
namespace {

// Without bytes, a truncation.
struct PendingWrite {
  size_t offset = 0;
  std::optional<std::string> bytes;

  void ApplyTo(std::string& content) const {
    content.resize(bytes ? std::max(content.size(), offset + bytes->size()) : offset);
    if (bytes) content.replace(offset, bytes->size(), *bytes);
  }
};

struct TrackedFile {
  std::string synced;
  std::vector<PendingWrite> pending;
};

struct OpenFile {
  std::string name;
  const sqlite3_io_methods* real = nullptr;
  sqlite3_io_methods wrapped{};
};

struct DiskState {
  std::mutex mutex;
  sqlite3_vfs* real = nullptr;
  sqlite3_vfs wrapped{};
  FaultyDisk::Fault fault;
  std::map<std::string, TrackedFile> files;
  std::map<sqlite3_file*, OpenFile> open;

  int Try(FaultyDisk::Access access) const { return fault ? fault(access) : SQLITE_OK; }
};

DiskState& Disk() {
  static DiskState state;
  return state;
}

int WriteFile(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const std::scoped_lock lock(Disk().mutex);
  if (const int code = Disk().Try(FaultyDisk::Access::kWrite); code != SQLITE_OK) return code;
  const OpenFile& open = Disk().open.at(file);
  Disk().files[open.name].pending.push_back(
      {static_cast<size_t>(offset), std::string(static_cast<const char*>(bytes), size)});
  return open.real->xWrite(file, bytes, size, offset);
}

int TruncateFile(sqlite3_file* file, sqlite3_int64 size) {
  const std::scoped_lock lock(Disk().mutex);
  const OpenFile& open = Disk().open.at(file);
  Disk().files[open.name].pending.push_back({static_cast<size_t>(size)});
  return open.real->xTruncate(file, size);
}

int SyncFile(sqlite3_file* file, int flags) {
  const std::scoped_lock lock(Disk().mutex);
  if (const int code = Disk().Try(FaultyDisk::Access::kSync); code != SQLITE_OK) return code;
  const OpenFile& open = Disk().open.at(file);
  TrackedFile& tracked = Disk().files[open.name];
  for (const PendingWrite& write : tracked.pending) write.ApplyTo(tracked.synced);
  tracked.pending.clear();
  const int code = open.real->xSync(file, flags);
  return code == SQLITE_OK ? Disk().Try(FaultyDisk::Access::kSynced) : code;
}

int OpenTracked(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* given) {
  const int code = Disk().real->xOpen(Disk().real, name, file, flags, given);
  if (code != SQLITE_OK || name == nullptr) return code;
  const std::scoped_lock lock(Disk().mutex);
  OpenFile& open = Disk().open[file] = {name, file->pMethods, *file->pMethods};
  open.wrapped.xWrite = WriteFile;
  open.wrapped.xTruncate = TruncateFile;
  open.wrapped.xSync = SyncFile;
  file->pMethods = &open.wrapped;
  return code;
}

int DeleteTracked(sqlite3_vfs* /*vfs*/, const char* name, int sync_directory) {
  const std::scoped_lock lock(Disk().mutex);
  Disk().files.erase(name);
  return Disk().real->xDelete(Disk().real, name, sync_directory);
}

}  // namespace

FaultyDisk::FaultyDisk() {
  DiskState& disk = Disk();
  disk.real = sqlite3_vfs_find(nullptr);
  disk.wrapped = *disk.real;
  disk.wrapped.zName = "faulty";
  disk.wrapped.xOpen = OpenTracked;
  disk.wrapped.xDelete = DeleteTracked;
  sqlite3_vfs_register(&disk.wrapped, /*makeDflt=*/1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&Disk().wrapped);
  sqlite3_vfs_register(Disk().real, /*makeDflt=*/1);
  Mend();
  Disk().files.clear();
  Disk().open.clear();
}

void FaultyDisk::Inject(Fault fault) {
  const std::scoped_lock lock(Disk().mutex);
  Disk().fault = std::move(fault);
}

FaultyDisk::Files FaultyDisk::AfterPowerCut(std::mt19937& random) {
  const std::scoped_lock lock(Disk().mutex);
  const bool all_lost = random() % 2 == 0;
  Files left;
  for (const auto& [name, tracked] : Disk().files) {
    std::string& content = left[name] = tracked.synced;
    for (const PendingWrite& write : tracked.pending) {
      if (!all_lost && random() % 2 == 0) write.ApplyTo(content);
    }
  }
  return left;
}

}  // namespace paddock
