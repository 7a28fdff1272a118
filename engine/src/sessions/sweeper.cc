#include "engine/src/sessions/sweeper.h"

#include <fcntl.h>

#include <charconv>
#include <condition_variable>
#include <thread>
#include <tuple>

#include "engine/src/sessions/retention.h"
#include "events/src/base/fd.h"
#include "events/src/base/io.h"
#include "events/src/base/thread_pool.h"

namespace paddock {
namespace {

constexpr size_t kDeletionsPerSweep = 1000;

// The last deletion that was dealt with. The state directory keeps it, to spare the next engine the
// earlier ones. A mark that is damaged, or another log's, only means starting over.
struct SweepMark {
  std::int64_t seq = -1;
  std::string hash;
};

SweepMark LoadSweepMark(const fs::path& file) {
  const std::string text = ReadFile(file, 256).value_or("");
  SweepMark mark{.hash = text.substr(text.find(' ') + 1)};
  std::from_chars(text.data(), text.data() + text.size(), mark.seq);
  return mark;
}

void SaveSweepMark(const fs::path& file, const SweepMark& mark) {
  const Fd fd(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (fd) std::ignore = WriteAll(fd.get(), Cat(mark.seq, " ", mark.hash));
}

class Sweeper {
 public:
  Sweeper(const Log& log, const Settings& settings) : log_(log), settings_(settings) {}
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  ~Sweeper() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    lock.unlock();
    changed_.notify_one();
    thread_.join();
  }

 private:
  void Run() {
    const auto period = std::chrono::milliseconds(settings_.config().lease_s * 1000 / 3);
    for (std::chrono::milliseconds pause{0};;) {
      std::unique_lock lock(mutex_);
      if (changed_.wait_for(lock, pause, [this] { return stopped_; })) return;
      lock.unlock();
      // Whoever uses the log hears if it cannot be read.
      pause = Sweep() == true ? std::chrono::milliseconds(0) : period;
    }
  }

  // Returns whether there may be more.
  Result<bool> Sweep() const {
    const fs::path file = settings_.state() / "swept";
    SweepMark mark = LoadSweepMark(file);
    const std::optional<Event> last = TRY(log_.Read([](const Snapshot& snapshot) {
      return SessionView(snapshot, kStoreChain).Last({.type = record::StoreDeleted::kType});
    }));
    if (!last || last->hash == mark.hash) return false;
    std::vector<record::StoreDeleted> deletions;
    TRY(log_.Read([&](const Snapshot& snapshot) -> Status {
      const SessionView chain(snapshot, kStoreChain);
      const std::optional<Event> marked = TRY(chain.Last({.from = mark.seq, .to = mark.seq}));
      const std::int64_t from = marked && marked->hash == mark.hash ? mark.seq + 1 : 0;
      return chain.Scan(
          {.type = record::StoreDeleted::kType, .from = from}, [&](const Event& event) {
            deletions.push_back(
                ReadRecord<record::StoreDeleted>(event).value_or(record::StoreDeleted()));
            mark = {event.seq, event.hash};
            return deletions.size() < kDeletionsPerSweep;
          });
    }));
    if (deletions.empty()) return false;
    if (const Status removed = RemoveFilesOf(settings_, deletions); !removed)
      log_.Warn(Severity::kWarning, removed.error().message);
    SaveSweepMark(file, mark);
    return deletions.size() == kDeletionsPerSweep && LoadSweepMark(file).hash == mark.hash;
  }

  const Log& log_;
  const Settings& settings_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopped_ = false;
  std::thread thread_ = StartThread([this] { Run(); });
};

}  // namespace

std::shared_ptr<void> StartSweeper(const Log& log, const Settings& settings) {
  return std::make_shared<Sweeper>(log, settings);
}

}  // namespace paddock
