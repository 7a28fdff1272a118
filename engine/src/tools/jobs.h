// What the job tools can learn of the commands that outlive their calls. calls/jobs.h runs them.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <paddock/sandbox.h>

#include "engine/src/model/report.h"
#include "engine/src/tools/transcript.h"
#include "engine/src/tools/unread_output.h"
#include "events/src/base/fd.h"
#include "events/src/base/paths.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

// Thread-safe.
class Job : public std::enable_shared_from_this<Job> {
 public:
  Job(Confinement confinement, std::string command, std::size_t output_chars);

  // It has begun. `keyboard` is a channel to its terminal, if it has one.
  void Began(std::weak_ptr<const Process> process, Fd keyboard);
  bool began() const { return began_; }
  void AddOutput(Stream stream, std::string_view bytes);
  void Kill() const { kill_.request_stop(); }
  std::stop_token killed() const { return kill_.get_token(); }
  // Calls `then` once it has ended; at once, if it has. Dropping `then` withdraws it.
  void WhenEnded(const std::shared_ptr<Task>& then);

  // Types all of `text` into its terminal or none of it, and never waits. Fails with
  // kInvalidArguments if it has none, kLimitReached, or kNotFound once it has ended.
  [[nodiscard]] Status Type(std::string text, bool end_of_file);

  // Its newest `bytes` of unread text, unless there has been no output since `seen` was last set.
  std::optional<std::string> Peek(std::size_t bytes, std::int64_t& seen) const;
  // Learns what it has been denied so far, and calls `then`, unless it ends first.
  void Refresh(Task then);
  // The output since the last time, its denials and, once it has ended, how.
  Report TakeReport();
  // In a word or two.
  std::string State() const;

  const std::string& id() const { return id_; }
  // Its session's scratch directory. An id would pass to a new session after a deletion.
  const fs::path& owner() const { return confinement_.scratch; }
  const std::string& command() const { return command_; }

 private:
  friend class Jobs;
  void End(Report report);

  const std::string id_;
  const Confinement confinement_;
  const std::string command_;
  const std::size_t output_chars_;
  const std::stop_source kill_;
  std::atomic<bool> began_ = false;
  mutable std::mutex mutex_;
  UnreadOutput stdout_{output_chars_};
  UnreadOutput stderr_{output_chars_};
  MergedStreams merged_;
  UnreadOutput text_{output_chars_};  // What has settled in `merged_`.
  std::int64_t reads_ = 0;
  std::weak_ptr<const Process> process_;
  Fd keyboard_;
  bool mid_line_ = false;  // What was typed last did not end its line.
  std::optional<SandboxFacts> facts_;
  std::optional<Report> end_;
  std::vector<std::weak_ptr<Task>> waiters_;
};

// An engine's jobs. Thread-safe.
class Jobs {
 public:
  // Of one session, and of all together. Those that ended longest ago are forgotten first.
  static constexpr std::int64_t kEndedJobsKeptEach = 32;  // Or as many as it may run.
  static constexpr std::size_t kEndedJobsKept = 1024;

  explicit Jobs(std::int64_t most_each) : most_each_(most_each) {}

  // Fails with kLimitReached.
  [[nodiscard]] Status Add(const std::shared_ptr<Job>& job);
  void End(const std::shared_ptr<Job>& job, Report report);

  std::shared_ptr<Job> Find(const fs::path& owner, const std::string& id) const;
  std::vector<std::shared_ptr<Job>> List(const fs::path& owner) const;

 private:
  const std::int64_t most_each_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Job>> running_;
  std::deque<std::shared_ptr<Job>> ended_;
};

}  // namespace paddock
