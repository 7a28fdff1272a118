// The host's side of one call.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <paddock/call.h>

#include "events/src/base/thread_pool.h"

namespace paddock {

// Passes a command's output on. Keeps back the start of a character until its end has come.
struct OutputJoiner {
  std::function<void(Stream, std::string_view)> deliver;
  std::array<std::string, 2> unfinished;

  void Pass(Stream stream, std::string_view bytes, bool last);
  void Flush();
};

// Runs the callbacks for a call's background job, in order and after the call's own. Thread-safe.
class JobCallbacks : public std::enable_shared_from_this<JobCallbacks> {
 public:
  JobCallbacks(Executor strand, const CallRequest& request);

  // For ProcessObserver::on_output. Empty if the host wants no output.
  decltype(ProcessObserver::on_output) OutputRelay(const std::string& job_id);
  void End(CallResult result);
  // The call's result is on its way. Until then the job's output is not read any further.
  void Release();

 private:
  void Post(Task task);

  const Executor strand_;
  const decltype(CallRequest::on_job_output) on_output_;
  const decltype(CallRequest::on_job_end) on_end_;
  OutputJoiner output_;
  std::mutex mutex_;
  std::optional<std::vector<Task>> held_{std::in_place};
};

// Runs a call's callbacks in order, on the threads that are kept for the host.
class Callbacks {
 public:
  using Done = std::function<void(Result<CallResult>)>;

  // `done_blocks` is false for a `done` that is Paddock's own, and may run on any thread.
  Callbacks(Executor strand, const CallRequest& request, Done done, bool done_blocks);

  // For ProcessObserver::on_output. Empty if the host wants no output.
  decltype(ProcessObserver::on_output) OutputRelay() const;
  // For the one job that the call may start.
  std::shared_ptr<JobCallbacks> job() const { return job_; }
  // Only the first time counts.
  void Accept();
  void Tell(Ask ask) const;
  // Only the first result is passed on.
  void Finish(Result<CallResult> result);

 private:
  const Executor strand_;
  const std::shared_ptr<OutputJoiner> output_;
  const std::shared_ptr<JobCallbacks> job_;
  const std::function<void(const Ask&)> on_approval_;
  Task on_accepted_;
  Done done_;
  const bool in_order_;
};

}  // namespace paddock
