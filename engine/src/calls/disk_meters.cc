#include "engine/src/calls/disk_meters.h"

#include <atomic>
#include <chrono>

namespace paddock {

struct MeteredRun {
  enum class Stage { kIdle, kWaiting, kRunning, kEnded };

  LimitedTrees trees;
  std::atomic<int> process = 0;
  // These are under the meter's mutex,
  Stage stage = Stage::kIdle;
  std::function<void(DiskRoom)> ready;
  std::function<void(std::string)> exceeded;
  std::vector<fs::path> changed;
  Task measured;
  // and these belong to whichever thread measures.
  std::int64_t written = 0;
  bool blamed = false;
};

namespace {

constexpr std::chrono::milliseconds kShortestMeasurePause{100};
// What may appear without any run being seen to write, such as a new session's scratch directory.
constexpr std::int64_t kUnexplainedGrowth = 256 << 10;

void KeepDiskLimits(LimitedTrees& trees) {
  std::erase_if(trees, [](const LimitedTree& tree) { return !tree.Find(TenantLimit::kDiskMb); });
}

Result<DiskRoom> MeasureTree(const Log& log, const Settings& settings, const LimitedTree& tree,
                             const std::stop_token& stop) {
  std::vector<fs::path> directories = TRY(log.Read([&](const Snapshot& snapshot) {
    return DirectoriesOfTree(settings, snapshot, tree.session);
  }));
  const std::int64_t used = MeasureDiskUsage(std::move(directories), stop);
  const std::int64_t most = tree.limits.at(TenantLimit::kDiskMb);
  return DiskRoom{
      (most << 20) - used,
      Cat("the session ", tree.session, " and its descendants use ", (used + (1 << 20) - 1) >> 20,
          " MB of disk, and their limit is ", most, " MB")};
}

std::int64_t WrittenBy(const MeteredRun& run) {
  const int process = run.process;
  return process == 0 ? 0 : BytesWrittenByTree(process);
}

bool AnyExists(const std::vector<fs::path>& paths) {
  return std::ranges::any_of(paths, [](const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
  });
}

}  // namespace

// Measures in rounds, one at a time, each for all the runs that were there when it began.
class DiskMeter : public std::enable_shared_from_this<DiskMeter> {
 public:
  using Stage = MeteredRun::Stage;

  DiskMeter(DiskMeters& all, std::string key) : all_(all), key_(std::move(key)) {}
  DiskMeter(const DiskMeter&) = delete;
  DiskMeter& operator=(const DiskMeter&) = delete;

  ~DiskMeter() {
    const std::scoped_lock lock(all_.mutex_);
    if (all_.meters_[key_].expired()) all_.meters_.erase(key_);
  }

  void Add(const std::shared_ptr<MeteredRun>& run) {
    const std::scoped_lock lock(mutex_);
    run->stage = Stage::kWaiting;
    runs_.push_back(run);
    MeasureSoon();
  }

  // It stays for one more round, so that its last writes are not put down to others.
  void End(MeteredRun& run, std::vector<fs::path> changed, Task measured) {
    const std::scoped_lock lock(mutex_);
    if (run.stage == Stage::kIdle || run.stage == Stage::kEnded) return;
    run.stage = Stage::kEnded;
    run.changed = std::move(changed);
    run.measured = std::move(measured);
    if (run.measured || runs_.size() > 1) MeasureSoon();
  }

 private:
  // A run, as a round found it.
  struct Suspect {
    std::shared_ptr<MeteredRun> run;
    Stage stage = Stage::kIdle;
    std::int64_t written = 0;  // Before this round's measure.
    bool wrote = false;        // Since the last one began, as far as can be seen.
    bool ended = false;        // Perhaps during this round.
  };
  using Suspects = std::vector<Suspect>;

  // The caller holds the mutex.
  void MeasureSoon() {
    due_ = true;
    if (std::exchange(measuring_, true)) return;
    all_.threads_.Post([self = shared_from_this()] { self->Round(); });
  }

  void Round() {
    const auto began = std::chrono::steady_clock::now();
    Suspects suspects;
    std::map<std::string, LimitedTree> trees;
    {
      const std::scoped_lock lock(mutex_);
      due_ = false;
      for (const auto& run : runs_) suspects.push_back({run, run->stage});
    }
    for (Suspect& suspect : suspects) {
      suspect.written = WrittenBy(*suspect.run);
      for (const LimitedTree& tree : suspect.run->trees) trees.emplace(tree.key, tree);
    }
    std::map<std::string, DiskRoom> rooms;
    for (const auto& [key, tree] : trees) {
      Result<DiskRoom> room =
          MeasureTree(all_.log_, all_.settings_, tree, all_.closed_.get_token());
      rooms[key] = room ? *std::move(room) : Unmeasured(room.error());
    }
    NoteWrites(suspects);
    for (const auto& [key, room] : rooms) Judge(key, room, suspects);
    std::erase_if(baselines_, [&](const auto& old) { return !rooms.contains(old.first); });
    Conclude(suspects, rooms, std::chrono::steady_clock::now() - began);
  }

  // What cannot be measured has no room.
  static DiskRoom Unmeasured(const Error& why) {
    return {std::numeric_limits<std::int64_t>::min() / 2,
            Cat("the disk usage cannot be measured: ", why.message)};
  }

  void NoteWrites(Suspects& suspects) {
    for (Suspect& suspect : suspects) {
      MeteredRun& run = *suspect.run;
      std::unique_lock lock(mutex_);
      suspect.ended = run.stage == Stage::kEnded;
      lock.unlock();
      suspect.wrote =
          run.blamed || (suspect.ended ? AnyExists(run.changed) : WrittenBy(run) > run.written);
      run.written = suspect.written;
    }
  }

  // Growth past the limit is put down to the runs that were seen to write. Not every write can be
  // seen, so failing those it is put down to the runs that have just ended, and failing those to
  // all.
  void Judge(const std::string& key, const DiskRoom& room, Suspects suspects) {
    std::int64_t& baseline = baselines_.try_emplace(key, room.bytes).first->second;
    const std::int64_t growth = baseline - room.bytes;
    std::erase_if(suspects, [&](const Suspect& one) {
      return one.stage == Stage::kWaiting ||
             std::ranges::count(one.run->trees, key, &LimitedTree::key) == 0;
    });
    if (room.bytes < 0 && growth > 0 && !suspects.empty()) {
      if (std::ranges::any_of(suspects, &Suspect::wrote)) {
        std::erase_if(suspects, [](const Suspect& one) { return !one.wrote; });
      } else if (growth <= kUnexplainedGrowth) {
        return;  // The baseline stays, so that it adds up.
      } else if (std::ranges::any_of(suspects, &Suspect::ended)) {
        std::erase_if(suspects, [](const Suspect& one) { return !one.ended; });
      }
      for (const Suspect& culprit : suspects) {
        if (!std::exchange(culprit.run->blamed, true)) culprit.run->exceeded(room.usage);
      }
    }
    baseline = room.bytes;
  }

  void Conclude(const Suspects& suspects, const std::map<std::string, DiskRoom>& rooms,
                std::chrono::steady_clock::duration taken) {
    const std::scoped_lock lock(mutex_);
    for (const Suspect& suspect : suspects) {
      const std::shared_ptr<MeteredRun>& run = suspect.run;
      if (suspect.stage == Stage::kEnded) {
        std::erase(runs_, run);
        if (run->measured) run->measured();
      } else if (run->stage == Stage::kWaiting) {
        run->stage = Stage::kRunning;
        DiskRoom least;
        for (const LimitedTree& tree : run->trees) {
          if (rooms.at(tree.key).bytes < least.bytes) least = rooms.at(tree.key);
        }
        run->ready(std::move(least));
      }
    }
    measuring_ = false;
    timer_.reset();
    if (due_) return MeasureSoon();
    if (runs_.empty()) return;
    // A large tree is measured for at most a fifth of the time.
    const auto pause =
        std::max(kShortestMeasurePause, std::chrono::ceil<std::chrono::milliseconds>(4 * taken));
    const auto again = [weak = weak_from_this()] {
      const auto self = weak.lock();
      if (!self) return;
      const std::scoped_lock relock(self->mutex_);
      self->MeasureSoon();
    };
    timer_ = all_.log_.watcher().Add({.delay = pause, .wake = again});
  }

  DiskMeters& all_;
  const std::string key_;
  std::map<std::string, std::int64_t> baselines_;  // Each tree's room, for the next round.

  std::mutex mutex_;
  std::vector<std::shared_ptr<MeteredRun>> runs_;
  bool measuring_ = false;
  bool due_ = false;
  Watch timer_;
};

DiskWatch::DiskWatch(std::shared_ptr<DiskMeter> meter, LimitedTrees trees)
    : meter_(std::move(meter)), run_(std::make_shared<MeteredRun>()) {
  run_->trees = std::move(trees);
}

std::function<void(int)> DiskWatch::ProcessTeller() const {
  return [run = run_](int process) { run->process = process; };
}

void DiskWatch::Begin(std::function<void(DiskRoom)> ready,
                      std::function<void(std::string)> exceeded) {
  run_->ready = std::move(ready);
  run_->exceeded = std::move(exceeded);
  meter_->Add(run_);
}

void DiskWatch::End(std::vector<fs::path> changed, Task measured) {
  meter_->End(*run_, std::move(changed), std::move(measured));
}

std::unique_ptr<DiskWatch> DiskMeters::Watch(LimitedTrees trees) {
  KeepDiskLimits(trees);
  if (trees.empty()) return nullptr;
  const std::string key = trees.front().key;
  std::unique_lock lock(mutex_);
  std::shared_ptr<DiskMeter> meter = meters_[key].lock();
  if (!meter) meters_[key] = meter = std::make_shared<DiskMeter>(*this, key);
  lock.unlock();
  return std::make_unique<DiskWatch>(std::move(meter), std::move(trees));
}

Result<DiskRoom> MeasureDiskRoom(const Log& log, const Settings& settings, const Header& header) {
  LimitedTrees trees =
      TRY(log.Peek([&](const Snapshot& snapshot) { return LoadLimitedTrees(snapshot, header); }));
  KeepDiskLimits(trees);
  DiskRoom least;
  for (const LimitedTree& tree : trees) {
    DiskRoom room = TRY(MeasureTree(log, settings, tree, {}));
    if (room.bytes < least.bytes) least = std::move(room);
  }
  return least;
}

std::optional<std::int64_t> RoomForHistory(const Log& log, const Settings& settings,
                                           const Header& header) {
  if (!header.limits.contains(TenantLimit::kDiskMb)) return std::nullopt;
  Result<LimitedTrees> trees =
      log.Read([&](const Snapshot& snapshot) { return LoadLimitedTrees(snapshot, header); });
  if (!trees) return std::nullopt;
  KeepDiskLimits(*trees);
  // One chat's own limit must not cost the others their history.
  if (trees->empty() || trees->front().key != header.history) return std::nullopt;
  const Result<DiskRoom> room = MeasureTree(log, settings, trees->front(), {});
  return room ? std::optional(room->bytes) : std::nullopt;
}

}  // namespace paddock
