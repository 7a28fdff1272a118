#include "engine/src/jobs/jobs.h"

#include "engine/src/calls/reports.h"

namespace paddock {

void Jobs::Start(const Task& task, Command command) {
  const std::int64_t most = task.core.config().jobs;
  std::unique_lock lock(mutex_);
  if (std::ranges::count(running_, task.confinement.scratch, &Job::owner) >= most) {
    task.done(NothingRan({Code::kLimitReached, Cat("a session runs at most ", most,
                                                   " background jobs; end one with job_kill")}));
    return;
  }
  const auto job = std::make_shared<Job>(task);
  running_.push_back(job);
  lock.unlock();
  job->WhenEnded([this, job, most] { Retire(job, most); });
  job->Start(std::move(command));
}

void Jobs::Retire(const std::shared_ptr<Job>& job, std::int64_t most) {
  const std::scoped_lock lock(mutex_);
  std::erase(running_, job);
  ended_.push_back(job);
  if (std::ranges::count(ended_, job->owner(), &Job::owner) > std::max(kEndedJobsKeptEach, most)) {
    ended_.erase(std::ranges::find(ended_, job->owner(), &Job::owner));
  }
  if (ended_.size() > kEndedJobsKept) ended_.pop_front();
  retired_.notify_all();
}

std::shared_ptr<Job> Jobs::Find(const Task& asker, const std::string& id) const {
  const std::vector<std::shared_ptr<Job>> jobs = List(asker);
  const auto found = std::ranges::find(jobs, id, &Job::id);
  return found == jobs.end() ? nullptr : *found;
}

std::vector<std::shared_ptr<Job>> Jobs::List(const Task& asker) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Job>> jobs;
  const auto ours = [&](const std::shared_ptr<Job>& job) {
    return job->owner() == asker.confinement.scratch;
  };
  std::ranges::copy_if(ended_, std::back_inserter(jobs), ours);
  std::ranges::copy_if(running_, std::back_inserter(jobs), ours);
  return jobs;
}

void Jobs::Cancel(const CallSelector& meant, const Cancellation& why) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Job>& job : running_) job->CancelIf(meant, why);
}

void Jobs::Close() {
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<Job>& job : running_) job->Kill();
  retired_.wait(lock, [&] { return running_.empty(); });
  ended_.clear();
}

}  // namespace paddock
