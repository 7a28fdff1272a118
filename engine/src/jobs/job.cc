#include "engine/src/calls/ending.h"
#include "engine/src/calls/reports.h"
#include "engine/src/jobs/jobs.h"
#include "engine/src/records/tags.h"
#include "engine/src/sessions/locks.h"
#include "events/src/base/crypto.h"
#include "events/src/base/json.h"

namespace paddock {

Job::Job(Task task)
    : task_(std::move(task)),
      id_("j" + RandomHex(4)),
      stdout_(task_.core.config().output_chars),
      stderr_(task_.core.config().output_chars) {}

// Returns the store's position, from which on a cancel has to be watched for.
Result<std::int64_t> Job::LogStart() {
  return task_.core.Write([&](Writer& writer) -> Result<std::int64_t> {
    Transaction transaction(writer, task_.session);
    const auto cancel =
        TRY(transaction.Last({.type = kCancelEvent, .tag = CallTag(task_.call_id)}));
    if (cancel) Kill();
    start_seq_ = TRY(transaction.Append(
        kJobStartEvent,
        {{"job_id", id_}, {"call_id", task_.call_id}, {"engine", task_.core.name()}},
        {std::string(kLiveTag), std::string(kRunningTag)}));
    return writer.Position();
  });
}

ProcessObserver Job::Observer(std::optional<std::chrono::milliseconds> timeout) {
  const std::shared_ptr<Job> self = shared_from_this();
  ProcessObserver observer;
  observer.on_start = [self](const SandboxFacts& facts) {
    self->task_.done({.result = {.status = CallStatus::kOk,
                                 .notes = Cat("[started the background job ", self->id_,
                                              "; job_output gives its output]"),
                                 .job_id = self->id_,
                                 .sandbox = facts}});
  };
  observer.on_output = [self](Stream stream, const std::string& bytes, const auto& resume) {
    const std::scoped_lock lock(self->mutex_);
    (stream == Stream::kStdout ? self->stdout_ : self->stderr_).Add(bytes);
    resume();
  };
  observer.on_end = [self, timeout](Result<Execution> execution) {
    self->task_.core.workers().executor()(
        std::bind_front(&Job::End, self, ReportExecution(std::move(execution), timeout)));
  };
  return observer;
}

void Job::Start(Command command) {
  const Result<std::int64_t> position = LogStart();
  if (!position) {
    start_seq_ = -1;
    End(NothingRan(position.error()));
    return;
  }
  const ProcessObserver observer = Observer(command.timeout);
  const std::scoped_lock lock(mutex_);
  process_ = std::make_unique<StoppableProcess>(task_.core, std::move(command), task_.confinement,
                                                observer, task_.stop);
  cancellation_ = task_.core.watcher().Add({.session = task_.session,
                                            .call_id = task_.call_id,
                                            .types = {kCancelEvent},
                                            .position = *position,
                                            .wake = [weak = weak_from_this()] {
                                              if (const auto job = weak.lock()) job->Kill();
                                            }});
  killed_ ? process_->Cancel() : process_->Release();
}

void Job::Kill() {
  const std::scoped_lock lock(mutex_);
  killed_ = true;
  if (process_) process_->Cancel();
}

void Job::CancelIf(const CallSelector& meant, const Cancellation& why) {
  if (!meant(task_.session, task_.call_id)) return;
  std::unique_lock lock(mutex_);
  cancelled_ = cancelled_.value_or(why);
  lock.unlock();
  Kill();
}

void Job::End(Report report) {
  report.result.call_id = task_.call_id;
  report.result.tool = "bash";
  report.result.job_id = id_;
  report.ran_under = task_.confinement;
  std::unique_lock lock(mutex_);
  const std::optional<Cancellation> why = cancelled_;
  lock.unlock();
  const auto log_end = [&](Writer& writer) -> Status {
    Transaction transaction(writer, task_.session);
    if (why) TRY(CancelCalls(transaction, task_.call_id, why->by, why->reason));
    return LogJobEnd(transaction, task_.core.config(), report, task_.subject, start_seq_);
  };
  if (const Status logged = start_seq_ < 0 ? Status() : task_.core.Write(log_end, Priority::kStop);
      !logged) {
    task_.core.Log(Severity::kError,
                   Cat("the end of the job ", id_, " was not logged: ", logged.error().message));
  }
  task_.done(report);  // Counts only if the command never began.

  report.result.stdout_text = report.result.stderr_text = std::string();
  lock.lock();
  end_ = std::move(report);
  cancellation_.reset();
  const auto process = std::move(process_);
  const auto waiters = std::exchange(waiters_, {});
  lock.unlock();
  for (const auto& waiter : waiters) waiter();
}

void Job::WhenEnded(std::function<void()> then) {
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
  const size_t chars =
      task_.core.config().output_chars / (stdout_.empty() || stderr_.empty() ? 1 : 2);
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

}  // namespace paddock
