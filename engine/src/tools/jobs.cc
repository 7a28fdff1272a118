#include "engine/src/tools/jobs.h"

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"

namespace paddock {

Job::Job(fs::path owner, std::string command, size_t output_chars)
    : id_("j" + RandomHex(4)),
      owner_(std::move(owner)),
      command_(std::move(command)),
      output_chars_(output_chars) {}

void Job::AddOutput(Stream stream, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  (stream == Stream::kStdout ? stdout_ : stderr_).Add(bytes);
}

void Job::End(Report report) {
  report.result.stdout_text = report.result.stderr_text = std::string();
  std::unique_lock lock(mutex_);
  end_ = std::move(report);
  const std::vector<Task> waiters = std::exchange(waiters_, {});
  lock.unlock();
  for (const Task& waiter : waiters) waiter();
}

void Job::WhenEnded(Task then) {
  std::unique_lock lock(mutex_);
  if (!end_) {
    waiters_.push_back(std::move(then));
    return;
  }
  lock.unlock();
  then();
}

Report Job::TakeReport() {
  const std::scoped_lock lock(mutex_);
  Report report = end_.value_or(Report{
      .result = {.status = CallStatus::kOk, .notes = "[the job is still running]", .job_id = id_}});
  CallResult& result = report.result;
  if (end_ && result.status == CallStatus::kOk) AddNote(result, "[the job ended with exit code 0]");
  const size_t chars = output_chars_ / (stdout_.empty() || stderr_.empty() ? 1 : 2);
  UnreadOutput::Piece out = stdout_.Take(chars, end_.has_value());
  UnreadOutput::Piece err = stderr_.Take(chars, end_.has_value());
  result.stdout_text = std::move(out.text);
  result.stderr_text = std::move(err.text);
  report.around = {.out = std::move(out.context), .err = std::move(err.context)};
  result.stdout_bytes = out.bytes;
  result.stderr_bytes = err.bytes;
  result.truncated = out.cut || err.cut;
  if (result.truncated) AddNote(result, "[this is only the newest part of the unread output]");
  report.all_dead = true;  // The job's own end has logged it otherwise.
  return report;
}

std::string Job::State() const {
  const std::scoped_lock lock(mutex_);
  if (!end_) return "running";
  const CallResult& result = end_->result;
  return result.exit_code ? Cat("exited with ", *result.exit_code) : Cat(result.status);
}

Status Jobs::Add(const std::shared_ptr<Job>& job) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(running_, job->owner(), &Job::owner) >= most_each_) {
    return Fail(Code::kLimitReached, "a session runs at most ", most_each_,
                " background jobs; end one with job_kill");
  }
  running_.push_back(job);
  return {};
}

void Jobs::End(const std::shared_ptr<Job>& job, Report report) {
  std::unique_lock lock(mutex_);
  std::erase(running_, job);
  ended_.push_back(job);
  if (std::ranges::count(ended_, job->owner(), &Job::owner) >
      std::max(kEndedJobsKeptEach, most_each_)) {
    ended_.erase(std::ranges::find(ended_, job->owner(), &Job::owner));
  }
  if (ended_.size() > kEndedJobsKept) ended_.pop_front();
  lock.unlock();
  job->End(std::move(report));
}

std::shared_ptr<Job> Jobs::Find(const fs::path& owner, const std::string& id) const {
  const std::vector<std::shared_ptr<Job>> jobs = List(owner);
  const auto found = std::ranges::find(jobs, id, &Job::id);
  return found == jobs.end() ? nullptr : *found;
}

std::vector<std::shared_ptr<Job>> Jobs::List(const fs::path& owner) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Job>> jobs;
  const auto ours = [&](const std::shared_ptr<Job>& job) { return job->owner() == owner; };
  std::ranges::copy_if(ended_, std::back_inserter(jobs), ours);
  std::ranges::copy_if(running_, std::back_inserter(jobs), ours);
  return jobs;
}

}  // namespace paddock
