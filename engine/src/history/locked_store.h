// Changing a tenant's content store, whose layout history/contents.h gives.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/src/history/workspace_reader.h"
#include "events/src/base/fd.h"

struct ZSTD_CCtx_s;

namespace paddock {

// A directory's names, one at a time or all. A missing directory has none.
[[nodiscard]] Status VisitStoreDirectory(const fs::path& directory,
                                         const std::function<void(const char* name)>& visit);
[[nodiscard]] Result<std::vector<std::string>> ListStoreDirectory(const fs::path& directory);

[[nodiscard]] Status SyncStoreDirectory(const fs::path& directory);

// What a file of this size is taken to cost.
inline std::int64_t CostOnDisk(std::int64_t bytes) { return (bytes + 4095) / 4096 * 4096; }

// A store that nobody else changes while this lives, in any process.
class LockedStore {
 public:
  // Makes the store if need be. Waits for the lock until `stop` is requested.
  [[nodiscard]] static Result<std::unique_ptr<LockedStore>> Open(const fs::path& path,
                                                                 const std::stop_token& stop = {});
  LockedStore(fs::path path, Fd directory);
  ~LockedStore();

  const fs::path& path() const { return path_; }
  // Where a file is made before it gets its name. What a crash leaves there is removed.
  [[nodiscard]] Result<fs::path> Incoming();

  // Adds a content that takes at most `room` bytes, unless it is there. Returns why not. It can be
  // read only after a Flush.
  std::optional<Omission> Put(const Log& log, const std::string& digest, std::int64_t size,
                              const ContentSource& source, std::int64_t room);
  // Adds another store's file.
  [[nodiscard]] Status CopyObject(const fs::path& file);
  bool Has(const std::string& digest) const;
  // Gives the new contents their names, once they would outlast a power cut.
  [[nodiscard]] Status Flush();

  // Gives the snapshot `from` the name `to` as well, in place of any other.
  [[nodiscard]] Status Link(const fs::path& from, const fs::path& to);
  [[nodiscard]] Status Move(const fs::path& from, const fs::path& to);

  // The bytes that it takes, as they were counted at the last collection and have changed since.
  std::int64_t usage() const { return usage_.now; }
  void Charge(std::int64_t bytes) { usage_.now += bytes; }
  void Recount(std::int64_t bytes) { usage_ = {bytes, bytes}; }
  bool GrownMuch() const;

 private:
  struct Usage {
    std::int64_t now = 0;
    std::int64_t collected = 0;

    bool operator==(const Usage&) const = default;
  };

  Result<std::int64_t> Compress(int file, std::int64_t size, const ContentSource& source,
                                std::int64_t room);
  void SaveUsage();

  const fs::path path_;
  const Fd directory_;
  Usage usage_;
  Usage saved_;
  bool swept_ = false;
  std::int64_t unflushed_ = 0;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::string packed_;
};

}  // namespace paddock
