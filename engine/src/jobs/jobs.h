// Commands that outlive the call that started them, and end with their engine.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/jobs/unread_output.h"
#include "engine/src/tools/process.h"

namespace paddock {

// Thread-safe.
class Job : public std::enable_shared_from_this<Job> {
 public:
  explicit Job(Task task);

  // Logs job/start and starts the command. The task is done once that has begun, or has failed to.
  void Start(Command command);
  void Kill();
  void CancelIf(const CallSelector& meant, const Cancellation& why);
  // Calls `then` once the end is logged; at once, if it is.
  void WhenEnded(std::function<void()> then);

  // The output since the last time and, once it has ended, how.
  Report TakeReport();
  // In a word or two.
  std::string State() const;

  const std::string& id() const { return id_; }
  // Its session's scratch directory. An id would pass to a new session after a deletion.
  const fs::path& owner() const { return task_.confinement.scratch; }
  std::string command() const { return task_.intent.command.value_or(""); }

 private:
  Result<std::int64_t> LogStart();
  ProcessObserver Observer(std::optional<std::chrono::milliseconds> timeout);
  void End(Report report);

  const Task task_;
  const std::string id_;
  std::int64_t start_seq_ = -1;  // Written before the command starts.
  mutable std::mutex mutex_;
  std::unique_ptr<StoppableProcess> process_;
  Watch cancellation_;
  bool killed_ = false;
  std::optional<Cancellation> cancelled_;
  UnreadOutput stdout_;
  UnreadOutput stderr_;
  std::optional<Report> end_;
  std::vector<std::function<void()>> waiters_;
};

// Thread-safe.
class Jobs {
 public:
  // Of one session, and of all together. Those that ended longest ago are forgotten first.
  static constexpr std::int64_t kEndedJobsKeptEach = 32;  // Or as many as it may run.
  static constexpr std::size_t kEndedJobsKept = 1024;

  // Past the session's limit the task is done with kLimitReached.
  void Start(const Task& task, Command command);

  // Among the jobs of the session that `asker` is a call of.
  std::shared_ptr<Job> Find(const Task& asker, const std::string& id) const;
  std::vector<std::shared_ptr<Job>> List(const Task& asker) const;

  void Cancel(const CallSelector& meant, const Cancellation& why);

  // Ends every job, and waits until that is logged.
  void Close();

 private:
  void Retire(const std::shared_ptr<Job>& job, std::int64_t most);

  mutable std::mutex mutex_;
  std::condition_variable retired_;
  std::vector<std::shared_ptr<Job>> running_;
  std::deque<std::shared_ptr<Job>> ended_;
};

}  // namespace paddock
