// Holds runs to their sessions' disk_mb. Without privileges usage can only be measured: before a
// run, now and then while it goes on, and after it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/src/files/disk_usage.h"
#include "engine/src/runtime/log.h"
#include "engine/src/sessions/lineage.h"

namespace paddock {

class DiskMeter;
struct MeteredRun;

// One run's part in the measuring. Its callbacks come on any thread, and must not block.
class DiskWatch {
 public:
  DiskWatch(std::shared_ptr<DiskMeter> meter, LimitedTrees trees);
  DiskWatch(const DiskWatch&) = delete;
  DiskWatch& operator=(const DiskWatch&) = delete;
  ~DiskWatch() { End({}, nullptr); }

  // For ProcessObserver::on_process.
  std::function<void(int)> ProcessTeller() const;

  // The run may write once `ready` has been called. `exceeded` is called at most once, with the
  // usage in words, if the run is found to have taken it past a limit or further past.
  void Begin(std::function<void(DiskRoom)> ready, std::function<void(std::string)> exceeded);
  // The run is over, and has tried to change `changed`. `measured` follows any `exceeded`.
  void End(std::vector<fs::path> changed, Task measured);

 private:
  const std::shared_ptr<DiskMeter> meter_;
  const std::shared_ptr<MeteredRun> run_;
};

// Has a meter for each tenant in which something may be writing. Thread-safe.
class DiskMeters {
 public:
  DiskMeters(Log& log, const Settings& settings, const ThreadPool& threads)
      : log_(log), settings_(settings), threads_(threads) {}

  // Null if none of `trees` has a disk limit.
  std::unique_ptr<DiskWatch> Watch(LimitedTrees trees);
  // Cuts the measures under way short.
  void Close() { closed_.request_stop(); }

 private:
  friend class DiskMeter;

  Log& log_;
  const Settings& settings_;
  const ThreadPool& threads_;
  std::stop_source closed_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<DiskMeter>> meters_;  // By the key of the outermost tree.
};

// Measures what is left to the session now, for a write that is no run. Blocks.
[[nodiscard]] Result<DiskRoom> MeasureDiskRoom(const Log& log, const Settings& settings,
                                               const Header& header);

// What the disk limit of a session's tenant leaves now, if the tenant's root has one. Blocks.
std::optional<std::int64_t> RoomForHistory(const Log& log, const Settings& settings,
                                           const Header& header);

}  // namespace paddock
