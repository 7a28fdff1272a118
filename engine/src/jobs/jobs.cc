#include "engine/src/jobs/jobs.h"

#include "engine/src/calls/reports.h"

namespace paddock {

void Jobs::Start(const Task& task, Command command) {
  const std::int64_t most = task.core.config().jobs;
  std::unique_lock lock(mutex_);
  if (std::ranges::count(running_, task.session, &Job::session) >= most) {
    task.done(NothingRan({Code::kLimitReached, Cat("a session runs at most ", most,
                                                   " background jobs; end one with job_kill")}));
    return;
  }
  const auto job = std::make_shared<Job>(task);
  running_.push_back(job);
  lock.unlock();
  job->WhenEnded([this, job] { Retire(job); });
  job->Start(std::move(command));
}

void Jobs::Retire(const std::shared_ptr<Job>& job) {
  const std::scoped_lock lock(mutex_);
  std::erase(running_, job);
  ended_.push_back(job);
  if (ended_.size() > kEndedJobsKept) ended_.pop_front();
  retired_.notify_all();
}

std::shared_ptr<Job> Jobs::Find(const std::string& session, const std::string& id) const {
  const std::vector<std::shared_ptr<Job>> jobs = List(session);
  const auto found = std::ranges::find(jobs, id, &Job::id);
  return found == jobs.end() ? nullptr : *found;
}

std::vector<std::shared_ptr<Job>> Jobs::List(const std::string& session) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Job>> jobs;
  const auto ours = [&](const std::shared_ptr<Job>& job) { return job->session() == session; };
  std::ranges::copy_if(ended_, std::back_inserter(jobs), ours);
  std::ranges::copy_if(running_, std::back_inserter(jobs), ours);
  return jobs;
}

void Jobs::Close() {
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<Job>& job : running_) job->Kill();
  retired_.wait(lock, [&] { return running_.empty(); });
  ended_.clear();
}

}  // namespace paddock
