#include "engine/src/tools/jobs.h"

#include <sys/socket.h>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"

namespace paddock {

Job::Job(Confinement confinement, std::string command, size_t output_chars)
    : id_("j" + RandomHex(4)),
      confinement_(std::move(confinement)),
      command_(std::move(command)),
      output_chars_(output_chars) {}

void Job::Began(std::weak_ptr<const Process> process, Fd keyboard) {
  const std::scoped_lock lock(mutex_);
  began_ = true;
  process_ = std::move(process);
  keyboard_ = std::move(keyboard);
}

void Job::AddOutput(Stream stream, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  (stream == Stream::kStdout ? stdout_ : stderr_).Add(bytes);
  text_.Add(merged_.Add(stream, bytes));
  ++reads_;
}

Status Job::Type(std::string text, bool end_of_file) {
  constexpr char kEndOfFile = '\x04';
  const std::scoped_lock lock(mutex_);
  const auto ended = [] { return Fail(Code::kNotFound, "the job has ended"); };
  if (end_) return ended();
  if (!keyboard_) {
    return Fail(
        Code::kInvalidArguments,
        "the job has no terminal, and so no input; start it with tty as well as background");
  }
  const bool mid_line =
      text.empty() ? mid_line_ : text.find_last_of("\n\r\x03\x04") != text.size() - 1;
  if (end_of_file) text.append(mid_line ? 2 : 1, kEndOfFile);  // The first only ends the line.
  if (text.empty()) return {};
  if (::send(keyboard_.get(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
    if (errno == EPIPE || errno == ECONNRESET) return ended();
    return Fail(Code::kLimitReached,
                "the job has not read its earlier input; wait for that, or end it with job_kill");
  }
  mid_line_ = mid_line && !end_of_file;
  return {};
}

std::optional<std::string> Job::Peek(size_t bytes, std::int64_t& seen) const {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(seen, reads_) == reads_) return std::nullopt;
  const std::string_view settled = text_.text();
  return Cat(settled.substr(settled.size() - std::min(settled.size(), bytes)), merged_.unsettled());
}

void Job::Refresh(Task then) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Process> process = process_.lock();
  lock.unlock();
  if (!process) return then();
  process->Inspect([self = shared_from_this(), then = std::move(then)](SandboxFacts facts) {
    std::ranges::reverse(facts.denials);  // The text names the first, and the newest is the news.
    std::unique_lock relock(self->mutex_);
    self->facts_ = std::move(facts);
    relock.unlock();
    then();
  });
}

void Job::End(Report report) {
  report.result.stdout_text = report.result.stderr_text = std::string();
  // The job's own end has logged them.
  report.result.connections.clear();
  report.result.connections_cut = false;
  std::unique_lock lock(mutex_);
  end_ = std::move(report);
  keyboard_.Reset();
  const auto waiters = std::exchange(waiters_, {});
  lock.unlock();
  for (const std::weak_ptr<Task>& waiter : waiters) {
    if (const auto then = waiter.lock()) (*then)();
  }
}

void Job::WhenEnded(const std::shared_ptr<Task>& then) {
  std::unique_lock lock(mutex_);
  if (!end_) {
    std::erase_if(waiters_, [](const std::weak_ptr<Task>& waiter) { return waiter.expired(); });
    waiters_.push_back(then);
    return;
  }
  lock.unlock();
  (*then)();
}

Report Job::TakeReport() {
  const std::scoped_lock lock(mutex_);
  Report report = end_.value_or(Report{.result = {.status = CallStatus::kOk,
                                                  .notes = "[the job is still running]",
                                                  .job_id = id_,
                                                  .sandbox = facts_}});
  report.ran_under = confinement_;
  CallResult& result = report.result;
  if (end_ && result.status == CallStatus::kOk) AddNote(result, "[the job ended with exit code 0]");
  const size_t chars = output_chars_ / (stdout_.empty() || stderr_.empty() ? 1 : 2);
  UnreadOutput::Piece out = stdout_.Take(chars, end_.has_value());
  UnreadOutput::Piece err = stderr_.Take(chars, end_.has_value());
  result.stdout_text = std::move(out.text);
  result.stderr_text = std::move(err.text);
  text_.Add(merged_.TakeAll(end_.has_value()));
  UnreadOutput::Piece shown = text_.Take(output_chars_, end_.has_value());
  report.output = std::move(shown.text);
  report.around = {.out = std::move(out.context),
                   .err = std::move(err.context),
                   .output = std::move(shown.context),
                   .sources = {std::move(out.uncut), std::move(err.uncut)}};
  result.stdout_bytes = out.bytes;
  result.stderr_bytes = err.bytes;
  result.truncated = out.cut || err.cut;
  if (shown.cut) AddNote(result, "[this is only the newest part of the unread output]");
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
